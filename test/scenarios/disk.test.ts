import { existsSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { assign, createMachine } from 'xstate';
import { openSession } from '../../src/session/session.js';
import { sizeOf } from '../../src/workspace/files.js';
import { gate } from '../support/gate.js';
import { slowTest } from '../support/needs.js';
import { writeFiles } from '../support/scratch.js';
import { writes } from '../support/world.js';
import { checks, guarded, task, worktreesOf } from './support.js';

const DAY_MS = 24 * 3600 * 1000;

slowTest('fifty runs in a row use the disk of one', { timeout: 600_000 }, async () => {
  const here = guarded({ '.gitignore': 'junk*\n' });
  const team = await here.team();
  const sizes = new Set();
  for (let n = 0; n < 50; n++) {
    const litters = { id: 'litters', description: 'Litter', allowed_paths: ['kept'], run: `seq 9999 > junk${n}` };
    expect((await team.run({ tasks: [litters] }, { solo: true })).status).toBe('accepted');
    sizes.add(await sizeOf(join(here.env.TROUPE_CACHE_DIR, 'worktrees')));
  }
  expect([sizes.size, worktreesOf(here)]).toEqual([1, ['1']]);
});

test("`clean` says what it freed, and spares a link's target, evidence, needed logs and a worker at work", async () => {
  const here = guarded({ '.gitignore': 'link\n' });
  const team = await here.team();
  const loud = 'seq 100000';
  const accepted = await team.run({ tasks: [writes('loud', 'loud', checks(loud))] }, { solo: true });
  const failed = await team.run({ tasks: [task('loud', 'x', { run: `${loud}; false`, retries: 0 })] }, { solo: true });
  const held = await gate();
  writeFiles(here.outside, { 'target/precious': '', 'cache/scratch/old/pack.json': '{}' });
  const longAgo = new Date(Date.now() - 31 * DAY_MS);
  utimesSync(join(here.outside, 'cache/scratch/old'), longAgo, longAgo);
  const busy = team.run(
    { tasks: [task('busy', 'busy', { run: `touch busy; ${held.wait}; test -e $TROUPE_PACK`, retries: 0 })] },
    { solo: true },
  );
  await held.reached();
  const links = task('links', 'x', { run: 'ln -s "$OUTSIDE/target" link; false', retries: 0 });
  await team.run({ tasks: [links] }, { solo: true });

  const { code, stdout } = await here.troupe('clean');
  // The live host drops the marks of ended jobs too, so whether any are left for `clean` is a race.
  const lines = stdout.replace(/^Removed \d+ spent record.*\n/m, '').replace(/\d+ KB/g, 'N KB');
  expect([code, lines.split('\n')]).toEqual([
    0,
    [
      'Removed 1 worktree, which freed N KB.',
      'Shortened 2 old logs, which freed N KB.',
      'Removed 1 scratch folder, which freed N KB.',
      '',
    ],
  ]);
  const logOf = ({ run }) => join(here.dir, '.git/troupe/logs', run, 'tasks/loud/01-work.log');
  expect(readFileSync(logOf(accepted), 'utf8')).toMatch(/^\[`troupe clean`[\s\S]{65000,66000}100000\n/);
  expect(statSync(logOf(failed)).size).toBeGreaterThan(500_000);
  expect(existsSync(join(here.outside, 'target/precious'))).toBe(true);
  expect(await team.status(accepted.run)).toEqual(accepted);
  held.open();
  expect((await busy).status).toBe('accepted');
});

test('old mail is trimmed, by a host that lives on and by a new one, but never mail that waits, nor evidence', async () => {
  const here = guarded();
  const tally = createMachine({
    context: { heard: [] },
    on: { hear: { actions: assign({ heard: ({ context, event }) => [...context.heard, event.word] }) } },
  });
  const { bus, sender, close } = await openSession({ dir: here.dir, env: here.env });
  onTestFinished(close);
  const words = async () => (await bus.scan('mail', {})).flatMap(({ text }) => JSON.parse(text).body.word ?? []);
  const aMonthLater = () => vi.setSystemTime(Date.now() + 31 * DAY_MS);
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());

  const first = await here.team({ machines: { tally } });
  const report = await first.run({ tasks: [writes('one')] }, { solo: true });
  for (const name of ['awake', 'paused']) await first.spawnMember({ name, machine: 'tally' });
  await first.send('awake', { type: 'hear', word: 'handled' });
  await first.idle();
  await first.pause('paused');
  await first.send('paused', { type: 'hear', word: 'parked' });
  await first.idle();
  expect(await words()).toEqual(['handled', 'parked']);
  aMonthLater();
  await first.pause('paused');
  expect(await words()).toEqual(['parked']);
  await first.unpause('paused');
  await first.idle();
  await first.close();

  await sender.send({ address: 'member.paused' }, { type: 'hear', word: 'unread' });
  aMonthLater();
  const second = await here.team({ machines: { tally } });
  await second.idle();
  expect(await words()).toEqual(['unread']);
  expect((await second.snapshot('paused')).context).toEqual({ heard: ['parked', 'unread'] });
  expect(await second.status()).toEqual(report);
});
