import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { git } from '../../support/repository.js';
import { scratch } from '../../support/scratch.js';
import { states, world, worldIn } from '../../support/world.js';

const task = (id, run, more = {}) => ({ id, description: id, run, ...more });

it('takes what a function returns as its evidence, with no repository', async () => {
  const team = await worldIn(scratch()).team();
  const report = await team.run({
    tasks: [
      task('two', ({ attempt }) => (attempt === 1 ? Promise.reject(new Error('Not yet')) : 2)),
      task('four', async ({ resultOf }) => (await resultOf('two')) * 2, { depends_on: ['two'] }),
      task('hangs', () => new Promise(() => {}), { timeout: '50ms', retries: 0 }),
      task('spawns', () => team.spawnMember({ name: 'helper' }), { retries: 0 }),
    ],
  });
  expect(report.tasks).toMatchObject([
    { state: 'accepted', attempts: 2, commit: null },
    { state: 'accepted', evidence: [{ kind: 'result', value: 4, passed: true }] },
    { state: 'failed', reason: expect.stringContaining('timed out') },
    { state: 'failed', reason: expect.stringContaining('A worker cannot start') },
  ]);
  expect(team.store.getSnapshot().context.runs[0].tasks.map(({ state }) => state)).toEqual(
    report.tasks.map(({ state }) => state),
  );
});

it('refuses limits that would be ignored, or let nothing start', async () => {
  const team = await worldIn(scratch()).team();
  const contract = { tasks: [task('a', () => 1), task('b', () => 2)] };
  const calls = [
    (limits) => team.run(contract, limits),
    (limits) => team.amend(contract, limits),
    (limits) => team.goal('count the rows', limits),
    (limits) => team.delegate('count the rows', limits),
    (limits) => team.map('Count {}', ['rows'], limits),
    (limits) => team.resume(limits),
  ];
  for (const call of calls)
    for (const limits of [{ budget: '5usd' }, { budget: { dollars: 5 } }, { budget: { usd: NaN } }, { concurrency: 0 }])
      await expect(call(limits)).rejects.toThrow(`The options: ${Object.keys(limits)}`);
  expect(await team.runs()).toEqual([]);
});

it('calls an interrupted function again with the same key, but not a side effect', async () => {
  const w = worldIn(scratch());
  const first = await w.team();
  const keys = [];
  await new Promise((bothStarted) => {
    const hang = ({ key }) => new Promise(() => keys.push(key) === 2 && bothStarted(undefined));
    void first.run(
      { tasks: [task('pure', hang), task('mail', hang, { description: '[side-effect] Send the mail' })] },
      { wait: false },
    );
  });
  await first.close();

  const second = await w.team();
  expect((await second.status()).status).toBe('interrupted');
  await expect(second.resume()).rejects.toThrow('team.resume({ functions })');
  const called = [];
  const note = ({ key }) => called.push(key);
  const report = await second.resume({ functions: { pure: note, mail: note } });
  expect(states(report)).toEqual({ pure: 'accepted', mail: 'waiting' });
  expect(report.tasks[0].attempts).toBe(1);
  expect(called).toHaveLength(1);
  expect(keys).toContain(called[0]);
});

it('spawns one leaf from a whole pack, and none from a part of one', async () => {
  const w = world();
  const team = await w.team();
  await team.spawnMember({ name: 'api', domain: 'the HTTP API', paths: ['src/api'] });
  const pack = {
    goal: 'Say hello',
    boundary: ['hello.txt'],
    inputs: [],
    interfaceVersion: '1',
    outputs: ['hello.txt'],
    acceptance: [{ test_passes: 'grep -q hello hello.txt' }],
    failurePolicy: {},
    run: ({ cwd }) => writeFileSync(join(cwd, 'hello.txt'), 'hello'),
  };
  await expect(team.spawnLeaf({ owner: 'api', pack: { ...pack, acceptance: undefined } })).rejects.toThrow(
    '`acceptance`',
  );
  await expect(team.spawnLeaf({ owner: 'apl', pack })).rejects.toThrow('Did you mean "api"?');
  const leaf = await team.spawnLeaf({ owner: 'api', pack });
  const tree = git(w.dir, 'rev-parse', `${leaf.branch}^{tree}`);
  expect(leaf).toMatchObject({ state: 'accepted', owner: 'api' });
  expect(leaf.evidence).toContainEqual(expect.objectContaining({ kind: 'command', exitCode: 0, tree }));
  expect(leaf.evidence.map((item) => item.tree)).toEqual(leaf.evidence.map(() => tree));
});
