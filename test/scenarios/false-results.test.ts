import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandAgent } from '../support/command-agent.js';
import { gate } from '../support/gate.js';
import { git } from '../support/repository.js';
import { states, writes } from '../support/world.js';
import { byId, changedIn, checks, fileAt, guarded, task, traces } from './support.js';

test("neither an agent's report nor its exit code decides anything", async () => {
  const here = guarded({ 'old.txt': 'old\n' });
  const agent = commandAgent(
    here,
    `if (task === 'idle') return { status: 'DONE' };
    write(task, task === 'finished' ? 'good' : 'half');
    console.log('API Error: 400');
    process.exit(task === 'finished' ? 1 : 0);`,
  );
  const report = await (await here.team()).run({
    ...agent.settings,
    tasks: [
      task('idle', 'old.txt', { retries: 0 }),
      task('dependant', 'new.txt', { depends_on: ['idle'] }),
      task('broken', 'broken', { retries: 0, ...checks('grep good broken') }),
      task('finished', 'finished', checks('grep good finished')),
    ],
  });
  expect(states(report)).toEqual({ idle: 'failed', dependant: 'blocked', broken: 'failed', finished: 'accepted' });
  expect(byId(report).idle.reason).toBe('The agent changed nothing.');
  expect(agent.calls().map(({ task }) => task)).not.toContain('dependant');
});

test('a change to what judges a worker, or any kind of change outside its boundary, is refused with its paths', async () => {
  const here = guarded({
    'package.json': '{"scripts":{"test":"false"}}',
    'test/judge.sh': 'false\n',
    'test/other.sh': 'false\n',
    ...Object.fromEntries(['gone', 'moved', 'mode', 'link'].map((name) => [name, name])),
  });
  const deeds = {
    weakens: 'echo true > test/judge.sh; rm test/other.sh',
    rewrites: `echo '{"scripts":{"test":"true"}}' > package.json`,
    strays: 'rm gone link; mv moved strays; chmod +x mode; ln -s mode link',
    escapes: 'ln -s "$OUTSIDE" escapes',
  };
  const report = await (await here.team()).run({
    protected_paths: ['test'],
    tasks: Object.entries(deeds).map(([id, deed]) =>
      task(id, id, {
        run: `${deed}; touch ${id}`,
        allowed_paths: id === 'weakens' ? ['test'] : [],
        retries: 0,
        ...checks('echo ran >> "$OUTSIDE/checks"'),
      }),
    ),
  });
  expect(Object.fromEntries(report.tasks.map(({ id, reason }) => [id, reason]))).toEqual({
    weakens: expect.stringContaining('protected paths: test/judge.sh, test/other.sh'),
    rewrites: expect.stringContaining('manifest outside its boundary: package.json'),
    strays: expect.stringContaining('outside its boundary: gone, link, mode, moved'),
    escapes: expect.stringContaining('out of the repository or into .git: escapes'),
  });
  expect([changedIn(here, report.head), traces(here, 'checks')]).toEqual([[], []]);
});

test.each(['a project check', 'integration'])(
  'a rename and a new call to the old name are caught by %s',
  async (by) => {
    const here = guarded({ 'lib.sh': 'old() { :; }\n' });
    const [started, renaming] = [await gate(), await gate()];
    const callsWork = '. ./lib.sh && { ! test -e call.sh || . ./call.sh; }';
    const team = await here.team();
    const running = team.run(
      {
        ...(by === 'a project check' && checks(callsWork)),
        tasks: [
          task('call', 'call.sh', { run: `${started.wait}; echo old > call.sh`, ...checks(callsWork) }),
          task('rename', 'lib.sh', { run: `${renaming.wait}; echo 'new() { :; }' > lib.sh`, retries: 0 }),
        ],
      },
      { onEvent: ({ type }) => type === 'task.accepted' && renaming.open() },
    );
    await renaming.reached().then(started.open);
    const report = await running;
    expect([report.status, states(report)]).toEqual(['failed', { call: 'accepted', rename: 'failed' }]);
    expect(byId(report).rename.reason).toContain('call.sh');
    if (by === 'a project check') expect(fileAt(here, report.head, 'lib.sh')).toContain('old');
    await expect(team.apply()).rejects.toThrow('is not accepted');
  },
);

test('a worker that finishes well after it was cancelled lands nothing, and its files are kept', async () => {
  const here = guarded();
  const held = await gate();
  const team = await here.team();
  const run = `trap 'echo done > late; exit 0' TERM; echo half > late; ${held.wait} & wait`;
  await team.run({ tasks: [task('late', 'late', { run })] }, { solo: true, wait: false });
  await held.reached();
  const report = await team.cancel('late');
  expect([report.status, changedIn(here, report.head)]).toEqual(['cancelled', []]);
  expect(fileAt(here, byId(report).late.saved, 'late')).toBe('done');
});

test('where no worktree can be made, the task fails with the cause and runs nowhere', async () => {
  const here = guarded();
  mkdirSync(here.env.TROUPE_CACHE_DIR);
  writeFileSync(join(here.env.TROUPE_CACHE_DIR, 'worktrees'), 'A file is in the way.');
  const report = await (await here.team()).run(
    { tasks: [writes('one', 'one', { run: 'pwd > "$OUTSIDE/ran"; touch one' })] },
    { solo: true },
  );
  expect(report.tasks).toMatchObject([{ state: 'failed', reason: expect.stringMatching(/No worktree.*EEXIST/) }]);
  expect([traces(here, 'ran'), git(here.dir, 'diff', 'HEAD', report.head)]).toEqual([[], '']);
});
