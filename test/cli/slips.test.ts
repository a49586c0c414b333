// What a person types by mistake while they steer, and what they are shown of work that has not landed.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { git } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import { states, world, writes } from '../support/world.js';

const task = (id: string, more = {}) => ({ id, description: `Write ${id}.txt`, outputs: [`${id}.txt`], ...more });
const manual = { verification: [{ manual: 'It reads well.' }] };
const solo = { solo: true };

test('a task of two live runs is not guessed at, and its held folder leads to its own run', async () => {
  const here = world();
  const team = await here.team({ name: 'shop' });
  const contract = { tasks: [writes('same', 'same.txt', manual)] };
  const [first, second] = [await team.run(contract, solo), await team.run(contract, solo)];
  for (const call of [() => team.steer('same', 'Blue.'), () => team.takeover('same'), () => team.handback('same')])
    await expect(call()).rejects.toThrow(`${first.run}, ${second.run} each have a task "same". Name one with --run.`);

  const { folder } = await team.takeover('same', { run: first.run });
  writeFiles(folder, { 'same.txt': 'mine\n' });
  mkdirSync(join(folder, 'deep'));
  const inside = (...words: string[]) => here.troupe('-C', join(folder, 'deep'), ...words);
  const [status, diff] = await Promise.all([inside('status', '--json'), inside('diff', 'same')]);
  expect([status.json.run, diff.stdout]).toEqual([second.run, expect.stringContaining('+mine\n')]);
  expect((await inside('handback', 'same', '--done')).stderr).toContain(
    'The task same was handed back to its owner, same. Your files go to the checks.',
  );
  expect(existsSync(join(folder, '.git/troupe'))).toBe(false);

  expect(await team.cancel('same')).toMatchObject({ run: second.run });
  expect(here.notices.at(-1)).toContain(`${second.run}, was taken. There is a task "same" in ${first.run} too`);
  // The command left the checks to this host, and did not wait for them.
  await team.resume({ run: first.run });
  expect(git(here.dir, 'show', `${(await team.approve(undefined, { run: first.run })).branch}:same.txt`)).toBe('mine');
});

test("the library's steer and handback wait for their work, and a cancel does not hide a held folder", async () => {
  const here = world();
  const agent = commandAgent(here, `write('a.txt', String(pack.steers.length));`);
  const team = await here.team();
  await team.run({ ...agent.settings, tasks: [task('a', manual)] }, solo);
  expect(await team.steer('a', 'Again.')).toMatchObject({ status: 'waiting', tasks: [{ attempts: 1 }] });
  await team.takeover('a');
  expect((await team.handback('a')).tasks).toMatchObject([{ waitsFor: 'approval' }]);

  const { folder } = await team.takeover('a');
  writeFiles(folder, { 'a.txt': 'mine\n' });
  await team.cancel();
  const { stdout } = await here.troupe('status');
  expect(stdout).toContain(`still holds a, in ${folder}.`);
  expect(stdout).toContain('troupe handback --done a');
  expect(await team.diff('a')).toContain('+mine\n');
  expect(states(await team.handback('a', { done: true }))).toEqual({ a: 'waiting' });
  expect(git(here.dir, 'show', `${(await team.approve('a')).branch}:a.txt`)).toBe('mine');
});

test("a mission's diff is that of its leaves, and a word of the wrong kind gets the command that was meant", async () => {
  const [here, held] = [world({ 'spec.md': 'A spec.', 's.png': 'A picture.' }), await gate()];
  const leaves = [task('x'), task('y', { depends_on: ['x'] })];
  const agent = commandAgent(
    here,
    `if (pack.stage === 'plan') return { contract: { tasks: ${JSON.stringify(leaves)} } };
     write(task + '.txt', task + '\\n');
     if (task === 'y') sh(${JSON.stringify(held.wait)});`,
  );
  const team = await here.team();
  const mission = { id: 'money', kind: 'mission', owner: 'api', description: 'Write both', allowed_paths: ['*.txt'] };
  const { run } = await team.run({ ...agent.settings, tasks: [mission] }, { solo: true, wait: false });
  await held.reached();
  expect((await team.diff('money')).match(/^\+\+\+ .*/gm)).toEqual(['+++ b/x.txt', '+++ b/y.txt']);

  const attach = ['--attach', 'spec.md', 's.png'];
  for (const [words, advice] of [
    [['handback', 'money', 'done'], 'give --done'],
    [['do it now', ...attach], 'its own --attach: --attach spec.md --attach s.png'],
    [['amend', 'do it now', ...attach], 'its own --attach'],
    [['plan', 'do it now', ...attach], 'its own --attach'],
    [['steer', 'money', 'use', '--force', 'flag'], 'put them in quotes'],
    [['steer', 'money', '- use --json'], 'put `--` before them'],
    [['diff', run], `troupe diff --run ${run}`],
    [['steer', 'api', 'Hello.'], 'troupe send api TEXT'],
    [['send', 'money', 'Hello.'], 'troupe steer money TEXT'],
  ] as const) {
    const { code, stderr } = await here.troupe(...words);
    expect([code, stderr]).toEqual([2, expect.stringContaining(advice)]);
  }
});
