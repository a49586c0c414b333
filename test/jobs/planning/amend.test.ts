import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { shellAgent } from '../../support/command-agent.js';
import { git } from '../../support/repository.js';
import { states, world, writes } from '../../support/world.js';
import { plan, planned, task, traces } from './planner.js';

test('a sentence redoes the one task that it affects, after approval, and keeps the others', async () => {
  const b = task('b', { verification: [{ test_passes: 'test -s b.txt' }] });
  const changed = [task('a', { description: 'Write a louder' }), b];
  const place = planned([plan([task('a'), b]), plan(changed)]);
  const team = await place.team();
  const first = await team.goal('write the letters', { yes: true });
  await team.close();

  const { code, stdout } = await place.troupe('amend', 'make a louder');
  expect(code).toBe(3);
  expect(stdout).toMatch(
    /a is done again\.\s+The description was "Write a", and is now "Write a louder"\.\s+Kept as accepted: 1 task/,
  );
  expect(stdout).toContain('checks kept work  test -s b.txt');
  expect(place.prompts()[1]).toMatch(/make a louder.*"id":"b".*- b: accepted/s);
  expect(git(place.dir, 'rev-parse', `${first.branch}`)).toBe(first.head);

  const second = await (await place.team()).approve();
  expect(second).toMatchObject({ run: first.run, status: 'accepted', branch: first.branch });
  expect(second.tasks[1]).toEqual(first.tasks[1]);
  expect(git(place.dir, 'log', '--format=%s', `${first.head}..${first.branch}`)).toBe('Write a louder');
  expect(place.callsOf('leaf').slice(2)).toMatchObject([
    { task: 'a', prompt: expect.stringContaining('make a louder') },
  ]);
});

test('a patch is shown in words, a faulty one goes back, and a worker hears only of the latest change', async () => {
  const sign = (signature: string) => [{ file: 'a.txt', exports: [{ name: 'shout', signature }] }];
  const a = task('a', { outputs: sign('shout()'), acceptance_criteria: ['It is polite.'] });
  const place = planned([
    plan([a, task('b')]),
    { patch: { change: [{ id: 'z', description: 'Write z' }] } },
    {
      patch: {
        change: [{ id: 'a', description: 'Write a louder', outputs: sign('shout(times)'), acceptance_criteria: null }],
        remove: ['b'],
      },
    },
    { patch: { add: task('c') } },
    { patch: { change: { a: { description: 'Write a softly' } } } },
  ]);
  const team = await place.team();
  await team.goal('write the letters', { yes: true });
  const { goal } = await team.amend('make a louder, and drop b');
  expect(place.prompts()[2]).toContain('`change` names z, which is no task. The ids are a, b.');
  expect(goal?.proposal?.changes?.tasks[0].details).toEqual([
    'The description was "Write a", and is now "Write a louder".',
    'Dropped from the outputs: shout in a.txt, as `shout()`',
    'Added to the outputs: shout in a.txt, as `shout(times)`',
    'Dropped from the acceptance criteria: It is polite.',
  ]);

  const second = await team.answer('Write c too.', { yes: true });
  expect(git(place.dir, 'diff', '--name-only', 'main', `${second.branch}`)).toBe('a.txt\nc.txt');
  await team.amend('now make a soft', { yes: true });
  expect(place.prompts()[4]).toMatch(/> write the letters.*- make a louder, and drop b\n- Write c too\./s);
  expect(place.callsOf('leaf').at(-1).pack.answers).toEqual([
    {
      question: expect.any(String),
      answer: expect.stringMatching(/^now make a soft\nThe description was "Write a louder"/),
    },
  ]);
});

test('a changed signature has the tasks downstream checked again, and the broken ones repaired', async () => {
  const place = world();
  const lib = (name: string) =>
    writes('lib', 'lib.txt', { outputs: [{ file: 'lib.txt', exports: [{ name }] }], run: `echo ${name} > lib.txt` });
  const user = (id: string, more: object = {}) =>
    writes(id, `${id}.txt`, { depends_on: ['lib'], run: `echo ${id} >> $OUTSIDE/ran; cp lib.txt ${id}.txt`, ...more });
  const users = [
    user('own', { retries: 0, verification: [{ test_passes: 'cmp lib.txt own.txt' }] }),
    user('seen'),
    user('fine'),
  ];
  const verification = [{ test_passes: 'test ! -e seen.txt || cmp lib.txt seen.txt' }];
  const team = await place.team();
  await team.run({ verification, tasks: [lib('old'), ...users] });

  const report = await team.amend({ verification, tasks: [lib('new'), ...users] }, { yes: true });
  expect(report.status).toBe('accepted');
  expect(report.goal?.proposal?.changes?.tasks.map(({ action }) => action)).toEqual([
    'redo',
    'verify',
    'verify',
    'verify',
  ]);
  expect(traces(place, 'ran').slice(3)).toEqual(['own', 'seen']);
  expect(report.tasks[0].failures).toEqual([]);
});

test('a removed task is taken back, a side effect is not repeated unasked, and a red check stays set aside', async () => {
  const place = world();
  const effect = (words: string) => ({
    id: 'mail',
    description: '[side-effect] Send the mail',
    run: `echo ${words} >> $OUTSIDE/sent`,
    verification: [{ test_passes: 'true' }],
  });
  const verification = [{ test_passes: 'false' }];
  const team = await place.team();
  await team.run({ verification, tasks: [writes('a'), writes('b', 'b [1].txt'), effect('hello')] });
  const first = await team.approve(undefined, { narrow: 'true' });
  await expect(
    team.amend({ verification, tasks: [writes('a'), writes('b', 'b [1].txt'), effect('hello')] }),
  ).rejects.toThrow('this very contract');

  const contract = { verification, tasks: [writes('a'), effect('hello')] };
  expect(await team.amend(contract)).toMatchObject({ status: 'waiting' });
  await expect(team.answer('Keep b.')).rejects.toThrow('your own contract');
  expect(await team.reject()).toMatchObject({ status: 'accepted', head: first.head });
  expect(await team.amend(place.contract(contract), { yes: true })).toMatchObject({ status: 'accepted' });
  expect(git(place.dir, 'diff', '--name-only', 'main', `${first.branch}`)).toBe('a.txt');

  const asked = await team.amend({ verification, tasks: [writes('a'), effect('again')] }, { yes: true });
  expect(asked.tasks).toMatchObject([{ state: 'accepted' }, { state: 'waiting', waitsFor: 'repeat' }]);
  expect(traces(place, 'sent')).toEqual(['hello']);
  expect(await team.retry('mail')).toMatchObject({ status: 'accepted' });
  expect(traces(place, 'sent')).toEqual(['hello', 'again']);
});

test('a failed run goes on under a mended contract, and what was blocked runs', async () => {
  const place = world();
  const contract = (check: string) => ({
    tasks: [
      writes('a', 'a.txt', { retries: 0, verification: [{ test_passes: check }] }),
      writes('b', 'b.txt', { depends_on: ['a'] }),
    ],
  });
  const team = await place.team();
  expect(states(await team.run(contract('false')))).toEqual({ a: 'failed', b: 'blocked' });
  expect(states(await team.amend(contract('true'), { yes: true }))).toEqual({ a: 'accepted', b: 'accepted' });
});

test('a running task stops only once the amendment is approved, and goes on from its files', async () => {
  const place = world();
  const slow = (run: string) => ({ ...shellAgent(run), tasks: [task('a', { description: run })] });
  const team = await place.team();
  const running = team.run(slow('echo begun > a.txt; touch $OUTSIDE/begun; sleep 600'), { solo: true });
  await vi.waitUntil(() => existsSync(join(place.outside, 'begun')), { timeout: 100_000 });

  const proposed = await team.amend(slow('echo ended >> a.txt'));
  expect([proposed.status, states(proposed)]).toEqual(['waiting', { a: 'running' }]);
  const report = await team.approve();
  expect(git(place.dir, 'show', `${report.branch}:a.txt`)).toBe('begun\nended');
  expect(await running).toMatchObject({ status: 'accepted', head: report.head });
});
