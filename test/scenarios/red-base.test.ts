import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { plan, planned, task } from '../jobs/planning/planner.js';
import { commitAll, git } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { type World, world, writes } from '../support/world.js';
import { checks, traces } from './support.js';

const tasks = [writes('one'), writes('two')];

function project(settings: object, tracked: Record<string, string> = {}, untracked: Record<string, string> = {}) {
  const here = world({ ...tracked, 'troupe.yaml': stringify(settings) });
  writeFiles(here.dir, untracked);
  return here;
}

/** Does as the message says: writes the line that it ends with under `workspace:`. */
function mendAsTold({ dir }: World, reason: string) {
  const [line] = /(?<=under `workspace:` in troupe\.yaml:\n).*/.exec(reason) ?? [];
  appendFileSync(join(dir, 'troupe.yaml'), `workspace:\n${line}\n`);
  return line?.trim();
}

test('an ignored file is named with its mend, and `resume` goes on with the plan that was paid for', async () => {
  const here = planned([plan([task('a')], { contract: { tasks: [task('a')], ...checks('test -e README.md') } })], {
    settings: checks('cat .env'),
    files: { '.gitignore': '.env\nnotes/\n' },
  });
  writeFiles(here.dir, { '.env': 'KEY=1\n', 'notes/todo.md': 'Other.\n' });
  const red = await here.troupe('write a', '--yes');
  expect(red.code).toBe(3);
  expect(red.stdout).toMatch(
    /\| cat: \.env: No such file[\s\S]*it lacks \.env \(which git ignores\)[\s\S]*troupe resume/,
  );
  expect((await here.troupe('resume')).code).toBe(3);

  expect(mendAsTold(here, red.stdout)).toBe('copy: [.env]');
  const { code, json, stderr } = await here.troupe('resume', '--json');
  expect(stderr).not.toContain('cancelled');
  expect([code, json.status, here.callsOf('planner').length]).toEqual([0, 'accepted', 1]);
  expect(json.checks.head.evidence.flatMap(({ command }) => command ?? [])).toEqual(['cat .env', 'test -e README.md']);
});

test('files that the output does not name are found by trial, and no others', async () => {
  const others = Object.fromEntries(['a', 'c', 'd', 'f'].map((name) => [`${name}.local`, '']));
  const here = project(
    checks('sh suite.sh'),
    { '.gitignore': '*.local\n', 'suite.sh': 'test -e b.local && test -e e.local\n' },
    { ...others, 'b.local': '', 'e.local': '' },
  );
  here.guardCheckout();
  const red = await here.troupe('run', here.contract({ tasks }), '--json');
  expect(red.json.reason).toMatch(/\n {2}copy: \[b\.local, e\.local\]$/);
});

test("a trial has all of a user's `.env` files or none, and never production's", async () => {
  const suite = 'echo .env* >> "$OUTSIDE/seen"; cat .env';
  const files = { '.env': '', '.env.test': '', '.env.production': '' };
  const here = project(checks(suite), { '.gitignore': '.env*\n' }, files);
  expect((await here.troupe('doctor', '--checks')).stdout).toContain('copy: [.env, .env.test]');
  const seen = readFileSync(join(here.outside, 'seen'), 'utf8').trim().split('\n');
  expect(new Set(seen)).toEqual(new Set(['.env*', '.env .env.test']));
});

test("production's files are left out of a folder that is tried", async () => {
  const files = { 'conf/a/test.ini': '', 'conf/a/production.ini': '' };
  const here = project(checks('ls conf/a >> "$OUTSIDE/seen"; cat conf/a/test.ini'), { '.gitignore': 'conf\n' }, files);
  expect((await here.troupe('doctor', '--checks')).stdout).toContain('copy: [conf/a/test.ini]');
  expect(new Set(traces(here, 'seen'))).toEqual(new Set(['test.ini']));
});

test('a file that was never added is to be committed, and not copied', async () => {
  const here = project(checks('sh helper.sh'), {}, { 'helper.sh': '' });
  const team = await here.team();
  const { reason } = await team.run({ tasks });
  expect(reason).toContain('commit helper.sh');
  expect(reason).not.toContain('copy:');
  commitAll(here.dir);
  expect((await team.resume()).status).toBe('accepted');
});

test('nobody is told to commit a `.env`', async () => {
  const { stdout } = await project(checks('cat .env'), {}, { '.env': '' }).troupe('doctor', '--checks');
  expect(stdout).toContain('copy: [.env]');
  expect(stdout).not.toContain('commit .env');
});

test('a bundle that is built for production is tried with its folder', async () => {
  const here = project(checks('cat dist/*'), { '.gitignore': 'dist\n' }, { 'dist/a.production.min.js': '' });
  expect((await here.troupe('doctor', '--checks')).stdout).toContain('A copy of dist would go stale');
});

test('a file is not blamed for a check that has come to pass by itself', async () => {
  const suite = 'echo >> "$OUTSIDE/tries"; test "$(wc -l < "$OUTSIDE/tries")" -gt 2';
  const here = project(checks(suite), { '.gitignore': 'notes\n' }, { notes: '' });
  const { reason } = await (await here.team()).run({ tasks });
  expect(reason).toContain('No untracked file');
});

test('settings that have gone are no mend, and a check that is taken out is named', async () => {
  const here = world();
  writeFiles(here.dir, { 'troupe.yaml': stringify(checks('false')) });
  await here.troupe('run', here.contract({ tasks }));
  rmSync(join(here.dir, 'troupe.yaml'));
  expect((await here.troupe('resume')).code).toBe(3);
  writeFiles(here.dir, { 'troupe.yaml': stringify(checks('true')) });
  expect(await here.troupe('resume')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('No longer checked: `false`'),
  });
});

test('what a build makes is not copied, whether the checkout has it or not', async () => {
  const tracked = { '.gitignore': 'dist\n', 'package.json': '{"scripts":{"build":"mkdir dist && touch dist/a.js"}}' };
  for (const untracked of [{}, { 'dist/a.js': '' }]) {
    const here = project(checks('node dist/a.js'), tracked, untracked);
    const team = await here.team();
    expect(mendAsTold(here, (await team.run({ tasks })).reason)).toBe('build: npm run build');
    expect((await team.resume()).status).toBe('accepted');
  }
});

test('a missing tool is named, and once it is installed `resume` checks again', async () => {
  const here = project(checks('sh suite.sh'), { 'suite.sh': 'lintish src\n' });
  const team = await here.team();
  expect((await team.run({ tasks })).reason).toContain('A tool is missing: lintish is neither on the PATH nor');
  symlinkSync('/bin/true', join(here.outside, 'bin/lintish'));
  expect((await team.resume()).status).toBe('accepted');
});

test('a submodule that was never fetched is named', async () => {
  const here = project(checks('test -e vendor/cases.txt'));
  mkdirSync(join(here.dir, 'vendor'));
  git(here.dir, 'update-index', '--add', '--cacheinfo', `160000,${git(here.dir, 'rev-parse', 'HEAD')},vendor`);
  commitAll(here.dir);
  const { code, stdout } = await here.troupe('doctor', '--checks');
  expect([code, stdout]).toEqual([2, expect.stringMatching(/the submodule vendor.*git submodule update --init/s)]);
});

test('a folder beside the checkout is named, and `copy` takes it', async () => {
  const data = scratch();
  writeFileSync(join(data, 'rates.csv'), '1\n');
  writeFileSync(join(data, 'db'), '');
  const here = project(checks('sh suite.sh'), { 'suite.sh': `cd ../${basename(data)} && rm -f db && cat rates.csv\n` });
  const red = await here.troupe('run', here.contract({ tasks }), '--json');
  expect(existsSync(join(data, 'db'))).toBe(true);
  expect(mendAsTold(here, red.json.reason)).toBe(`copy: [../${basename(data)}]`);
  expect((await here.troupe('resume')).code).toBe(0);
});

test('a suite that is red of itself is not put down to the worktree, and a commit that mends it is taken up', async () => {
  const here = project(checks('grep -q right answer'), { answer: 'wrong\n', '.gitignore': '.env\n' }, { '.env': '' });
  const red = await here.troupe('run', here.contract({ tasks }), '--json');
  expect(red.json.reason).toContain('so it may fail in your checkout too');
  writeFileSync(join(here.dir, 'answer'), 'right\n');
  expect((await here.troupe('resume', '--json')).json.reason).toContain('uncommitted changes (answer)');
  const base = commitAll(here.dir);
  expect((await here.troupe('retry', '--json')).json).toMatchObject({ status: 'accepted', base });
  expect((await here.troupe('apply')).code).toBe(0);
  expect(git(here.dir, 'rev-list', '--count', `${base}..HEAD`)).toBe('2');
});

test('a run that was given its base keeps it', async () => {
  const here = project(checks('test -e later'));
  const base = git(here.dir, 'rev-parse', 'HEAD');
  writeFileSync(join(here.dir, 'other'), '');
  commitAll(here.dir);
  const team = await here.team();
  await team.run({ tasks }, { base });
  writeFileSync(join(here.dir, 'later'), '');
  commitAll(here.dir);
  expect(await team.resume()).toMatchObject({ waitsFor: 'baseline', base });
});

test('a `setup` that fails on the base is explained too, and `resume` takes its mend', async () => {
  const here = project(
    { ...checks('true'), workspace: { setup: 'cat .token' } },
    { '.gitignore': '.token\n' },
    { '.token': '' },
  );
  const failed = await here.troupe('run', here.contract({ tasks }));
  expect([failed.code, failed.stdout]).toEqual([1, expect.stringMatching(/copy: \[\.token\][\s\S]*troupe resume/)]);
  appendFileSync(join(here.dir, 'troupe.yaml'), '  copy: [.token]\n');
  expect((await here.troupe('resume')).code).toBe(0);
});

test.for<[string, object, Record<string, string>, RegExp]>([
  ['a check that is killed', checks('kill -9 $$'), {}, /ended by a signal.*Something stopped it/s],
  [
    'a `setup` that is killed',
    { ...checks('true'), workspace: { setup: 'kill -9 $$' } },
    {},
    /ended by a signal.*Something stopped it/s,
  ],
  [
    'a package manager that is missing',
    checks('true'),
    { 'package.json': '{"dependencies":{"a":"1"}}', 'bun.lock': '{}' },
    /A tool is missing: bun/,
  ],
])('%s is not called slow', async ([, settings, files, cause]) => {
  const { stdout } = await project(settings, files).troupe('doctor', '--checks');
  expect(stdout).toMatch(cause);
  expect(stdout).not.toContain('slow');
});

test("a mend drops none of a contract's own checks, and a faulty one loses nothing", async () => {
  const here = project(checks('true'));
  const team = await here.team();
  await team.run({ tasks, ...checks('false') });
  writeFileSync(join(here.dir, 'troupe.yaml'), 'verification: [{ test_pases: x }]\n');
  await expect(team.resume()).rejects.toThrow('test_pases');
  writeFileSync(join(here.dir, 'troupe.yaml'), stringify(checks('echo new')));
  expect(await team.resume()).toMatchObject({ waitsFor: 'baseline', reason: expect.stringContaining('`false`') });
  expect((await team.approve(undefined, { narrow: 'true' })).status).toBe('accepted');
});

test('`doctor --checks` tries them in a worktree and a clean room, and calls no agent', async () => {
  const here = planned([], {
    settings: checks('echo ran >> "$OUTSIDE/runs"; cat .env'),
    files: { '.gitignore': '.env\n' },
  });
  writeFileSync(join(here.dir, '.env'), '');
  expect([(await here.troupe('doctor')).code, traces(here, 'runs')]).toEqual([0, []]);
  const red = await here.troupe('doctor', '--checks');
  expect([red.code, red.stdout]).toEqual([2, expect.stringContaining('copy: [.env]')]);
  expect(red.stderr).toContain('Running `echo ran');

  appendFileSync(join(here.dir, 'troupe.yaml'), 'workspace: { copy: [.env] }\n');
  here.guardCheckout();
  const { code, json } = await here.troupe('doctor', '--checks', '--json');
  expect([code, ...json.checks.slice(-2).map(({ name, status }) => `${name} ${status}`)]).toEqual([
    0,
    'worktree ok',
    'clean room ok',
  ]);
  expect([here.callsOf('planner'), (await here.troupe('status')).stderr]).toEqual([
    [],
    expect.stringContaining('no run yet'),
  ]);
});
