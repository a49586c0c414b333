import { randomBytes } from 'node:crypto';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { readTable } from '../../src/actors/stored/commit.js';
import { shellAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { commitAll, git } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import { cloneOf, managerOf, sharedServer } from '../support/shared-server.js';
import { states, world, writes } from '../support/world.js';

vi.setConfig({ testTimeout: 400_000 });
const soon = (check) => vi.waitFor(check, { timeout: 300_000, interval: 500 });
const resultBranches = (dir) => git(dir, 'branch', '--list', 'troupe/*');

test('a host with an older clone does a detached run, and only what it lacks travels', async () => {
  const { url } = await sharedServer();
  const options = { nats: url, name: 'shop' };
  const user = world({ 'large.bin': randomBytes(2 ** 21) });
  const far = cloneOf(user.dir);
  const host = await far.team({ ...options, serve: true });
  writeFiles(user.dir, { 'unpushed.bin': randomBytes(600_000) });
  commitAll(user.dir);

  const starter = await user.team(options);
  const tasks = [
    writes('copy', 'copy.txt', { run: 'echo said far away && wc -c < unpushed.bin > copy.txt' }),
    writes('hard', 'hard.txt', { retries: 0, verification: [{ test_passes: 'grep -q right hard.txt' }] }),
  ];
  const run = await starter.submit({ tasks });
  await starter.close();
  await soon(async () => expect((await host.status(run)).status).toBe('failed'));
  expect(resultBranches(user.dir)).toBe('');

  const flags = ['--nats', url, '--team', 'shop'];
  const { json } = await user.troupe('status', '--json', ...flags);
  expect(git(user.dir, 'show', `${json.branch}:copy.txt`)).toBe('600000');
  expect(git(user.dir, 'show', `${json.tasks[1].saved}:hard.txt`)).toBe('hard');
  expect((await user.troupe('logs', 'copy', ...flags)).stdout).toContain('said far away');

  // A third person's fix, and a commit that the user made meanwhile.
  const mender = cloneOf(user.dir);
  writeFiles(mender.dir, { 'hard.txt': 'right\n' });
  const mended = await (await mender.team(options)).retry('hard', { from: commitAll(mender.dir) });
  expect(mended.status).toBe('accepted');
  writeFiles(user.dir, { 'later.txt': 'later\n' });
  commitAll(user.dir);
  expect((await (await user.team(options)).apply()).applied).toBe(true);
  expect(readFileSync(join(user.dir, 'hard.txt'), 'utf8')).toBe('right\n');
  expect(git(user.dir, 'diff', json.branch, 'HEAD')).toBe('');

  expect(resultBranches(far.dir) + resultBranches(mender.dir)).toBe('');
  const { streams, js } = await managerOf(url);
  expect((await streams.info('OBJ_troupe_shop_blobs')).state.bytes).toBeLessThan(2 ** 21);
  const objects = await js.views.os('troupe_shop_blobs');
  expect(JSON.parse(Buffer.from(await objects.getBlob(`plan-${run}`)).toString()).run).toBe(run);
});

test('a host that joins late asks for the base, and goes on from the files of a host that stopped', async () => {
  const { url } = await sharedServer();
  const options = { nats: url, name: 'shop' };
  const user = world();
  const late = cloneOf(user.dir);
  commitAll(user.dir);
  const held = await gate();
  const starter = await user.team(options);
  const agent = shellAgent(`echo "$WORLD" >> both.txt; ${held.wait}`);
  await starter.run({ ...agent, tasks: [writes('both', 'both.txt', { run: undefined })] }, { solo: true, wait: false });
  await held.reached();
  await user.team(options);
  await starter.close();
  held.open();

  const report = await (await late.team(options)).resume();
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
  expect(git(late.dir, 'show', `${report.head}:both.txt`).split('\n')).toEqual([user.marker, late.marker]);
});

test('a leaf goes to a host that has its agent, and says so while there is none', async () => {
  const { url } = await sharedServer();
  const options = { nats: url, name: 'shop' };
  const user = world();
  const far = cloneOf(user.dir);
  writeFiles(far.outside, { 'bin/rare-agent': '#!/bin/sh\necho "$WORLD" > "$TROUPE_TASK.txt"\n' });
  chmodSync(join(far.outside, 'bin/rare-agent'), 0o755);
  const held = await gate();
  const contract = {
    agents: { rare: { use: 'command', command: ['rare-agent'] } },
    review: false,
    tasks: [
      writes('first', 'first.txt', { run: `${held.wait}; touch first.txt` }),
      writes('rare', 'rare.txt', { run: undefined, agent: 'rare', depends_on: ['first'] }),
    ],
  };
  const team = await user.team(options);
  await expect(team.run(contract)).rejects.toMatchObject({ code: 'agent-not-ready' });

  const host = await far.team({ ...options, serve: true });
  const finished = team.run(contract);
  await held.reached();
  await host.close();
  held.open();
  const cause = /No host can take it\. .*"rare-agent" was not found/;
  await soon(() => expect(user.notices.join('\n')).toMatch(cause));
  await soon(async () =>
    expect((await team.status()).tasks[1]).toMatchObject({ state: 'pending', reason: expect.stringMatching(cause) }),
  );

  await far.team({ ...options, serve: true });
  const report = await finished;
  expect(states(report)).toEqual({ first: 'accepted', rare: 'accepted' });
  expect(git(user.dir, 'show', `${report.branch}:rare.txt`)).toBe(far.marker);
});

test('the command that starts a run takes no more at once than a serving host, and a task with no slot says so', async () => {
  const { url } = await sharedServer();
  const options = { nats: url, name: 'shop' };
  const user = world();
  await cloneOf(user.dir).team({ ...options, serve: true, slots: 1 });
  const held = await gate();
  const team = await user.team(options);
  const tasks = ['a', 'b', 'c'].map((id) => writes(id, `${id}.txt`, { run: `${held.wait}; touch ${id}.txt` }));
  const finished = team.run({ tasks });
  await held.reached(2);
  await team.idle();
  const holders = [...(await readTable(team.hosting.session.bus, 'job')).values()].map(({ host }) => host);
  expect(new Set(holders).size).toBe(3);
  expect(holders).toContain(null);
  const waiting = { state: 'pending', waitsFor: 'host', reason: expect.stringContaining('free slot on a host') };
  const notRunning = ({ tasks }) => tasks.filter(({ state }) => state !== 'running');
  const report = await team.status();
  expect([report.status, notRunning(report)]).toMatchObject(['running', [waiting]]);
  await team.watch();
  const shown = () => team.store.getSnapshot().context.runs[0];
  await soon(() => expect(notRunning(shown())).toMatchObject([waiting]));
  held.open();
  expect((await finished).status).toBe('accepted');
  expect(states(shown())).toEqual({ a: 'accepted', b: 'accepted', c: 'accepted' });
});

test('a group lands though its tasks were done in clones that share no disk', async () => {
  const { url } = await sharedServer();
  const options = { nats: url, name: 'shop' };
  const user = world({ 'log.txt': 'start\n' });
  const logs = (id, more) => ({
    id,
    description: id,
    allowed_paths: ['log.txt'],
    run: `echo ${id} >> log.txt`,
    ...more,
  });
  const tasks = [
    logs('lib', { verification: [{ test_passes: 'grep -q app log.txt' }] }),
    logs('app', { lands_with: ['lib'], verification: [{ manual: 'It reads well.' }] }),
  ];
  const first = await user.team(options);
  expect((await first.run({ tasks })).status).toBe('waiting');
  await first.close();

  const far = cloneOf(user.dir);
  const { status, head } = await (await far.team(options)).approve('app');
  expect(status).toBe('accepted');
  expect(git(far.dir, 'show', `${head}:log.txt`).split('\n').sort()).toEqual(['app', 'lib', 'start']);
});
