// Checks see the commit and what the project declares, and nothing else.
import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { gate } from '../support/gate.js';
import { needs, succeeds } from '../support/needs.js';
import { commitAll, git } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { states, world, worldIn } from '../support/world.js';
import { changedIn, checks, fileAt, runOne, task, traces } from './support.js';

test("a check compares with the user's branches, as they are now", async () => {
  const here = world();
  const lint = 'for f in $(git diff --name-only $BASE); do ! grep FIXME $f || exit 1; done';
  const linted = (base: string) => checks(`BASE=${base}; git diff --check $BASE && ${lint}`);
  expect(await runOne(here, 'echo FIXME > a', {}, linted('main'))).toMatchObject({
    status: 'failed',
    tasks: [{ reason: expect.stringContaining('exited with 1') }],
  });
  git(here.dir, 'branch', 'later');
  const report = await runOne(
    here,
    'git diff main && echo fine > a',
    linted('origin/main'),
    linted('refs/heads/later'),
  );
  expect(report.status).toBe('accepted');
});

describe('the bytes and modes are those that git gives back', () => {
  test.for([
    ['line endings', 'core.autocrlf input', "printf 'a\\r\\n' > a", 'grep "$(printf \'\\r\')" a'],
    [
      'line endings of an old file',
      'core.autocrlf input',
      "printf 'old\\r\\n' > old; touch a",
      'grep "$(printf \'\\r\')" old',
    ],
    ['the executable bit', 'core.fileMode false', 'echo true > a; chmod +x a', './a'],
    ["an old file's executable bit", 'core.fileMode false', 'chmod +x old; touch a', 'test -x old'],
    ['other bits', 'core.fileMode true', 'chmod 600 old; touch a', 'ls -l old | grep -e -rw-------'],
    [
      'new attributes',
      'core.fileMode true',
      'echo "old eol=crlf" > .gitattributes; touch a',
      '! grep "$(printf \'\\r\')" old',
    ],
  ])('%s', async ([, setting, run, check]) => {
    const here = world({ old: 'old\n' });
    git(here.dir, 'config', ...setting.split(' '));
    const report = await runOne(here, `${run}; ${check}`, checks(check));
    expect(report.tasks).toMatchObject([{ state: 'failed', reason: expect.stringContaining(`\`${check}\` exited`) }]);
    expect(report.head).toBe(report.base);
  });

  test("a repository's own line-ending setting does not reach a clone, nor the clean room", async () => {
    const here = world();
    git(here.dir, 'config', 'core.autocrlf', 'true');
    const report = await runOne(here, 'echo a > a', checks('grep "$(printf \'\\r\')" a'));
    expect(report.status).toBe('failed');
  });
});

describe('nothing is left', () => {
  const PLACES = ['.cache', 'untracked', 'made/added', '../beside', '$TMPDIR/cache'];

  test.for(PLACES)('of a first try, in %s', async (cache) => {
    const here = world({ '.gitignore': '.cache\nmade\n' });
    const lint = `test -e ${cache} || { touch ${cache}; ! grep -s bad a; }`;
    const report = await runOne(here, 'echo bad > a', {}, { ...checks(lint), workspace: { build: 'mkdir -p made' } });
    expect(report.tasks).toMatchObject([{ state: 'failed', reason: expect.stringContaining("the project's check") }]);
  });

  test('of a worker or an earlier check, and `build` runs again only if its output was changed', async () => {
    const here = world({ '.gitignore': '.cache\nmade\n' });
    const litter = `touch ${PLACES.join(' ')}`;
    const tidy = `${PLACES.map((place) => `test ! -e ${place}`).join(' && ')} && grep built made/file`;
    const build = 'mkdir made; echo built > made/file; echo >> "$OUTSIDE/builds" built';
    const report = await runOne(
      here,
      'mkdir made; touch a .cache made/added ../beside',
      checks(tidy, litter, `${tidy} && true`, 'echo spoilt > made/file', `true && ${tidy}`),
      { workspace: { build } },
    );
    expect(report.status).toBe('accepted');
    // Twice for the task, and twice in the clean room.
    expect(traces(here, 'builds')).toHaveLength(4);
  });
});

test.for(['variable', 'settings'])('worktrees do not share the build folder that a %s of Cargo names', async (by) => {
  const here = world({ 'Cargo.toml': '', lib: 'good\n' });
  const shared = join(here.outside, 'target');
  if (by === 'variable') here.env.CARGO_TARGET_DIR = shared;
  else writeFiles(here.env.HOME, { '.cargo/config.toml': `[build]\ntarget-dir = "${shared}"\n` });
  const compile = `T=\${CARGO_TARGET_DIR:-${shared}}; mkdir -p $T; cp -n lib $T/out; grep good $T/out`;
  const report = await (await here.team()).run({
    ...checks(compile),
    tasks: [
      task('bad', 'lib', { run: `${compile}; echo bad > lib`, retries: 0 }),
      task('good', 'other', { run: `touch other; ${compile}` }),
    ],
  });
  expect(states(report)).toEqual({ bad: 'failed', good: 'accepted' });
});

test.for([
  ['PATH', 'bin', 'tool'],
  ['NODE_PATH', 'bin', 'node -e "require(\'tool\')"'],
])("%s does not lead back to the user's checkout", async ([name, folder, check]) => {
  const here = world({ 'bin/tool': '', 'bin/other': '' });
  chmodSync(join(here.dir, 'bin/tool'), 0o755);
  commitAll(here.dir);
  here.env[name] = `${join(here.dir, folder)}:${here.env[name] ?? ''}`;
  expect((await runOne(here, 'touch a', checks(check))).status).toBe('accepted');
  expect((await runOne(here, 'rm bin/tool', checks(check))).status).toBe('failed');
});

test('an ignored file that a worker has git track is part of its work, and no other is', async () => {
  const here = world({ 'data/sample.log': 'precious\n' });
  writeFiles(here.dir, { '.gitignore': '*.log\n.env\n', '.env': 'A=1' });
  commitAll(here.dir);
  const run = `mkdir node_modules; touch new.log gone.log loose.log node_modules/a.log
    git mv data samples && git add -f new.log gone.log .env node_modules && git commit -qm Move && rm gone.log`;
  const { head } = await runOne(here, run, {}, { workspace: { copy: ['.env'] } });
  expect(changedIn(here, head)).toEqual(['data/sample.log', 'new.log', 'samples/sample.log']);
  expect(fileAt(here, head, 'samples/sample.log')).toBe('precious');
});

test('Go does not pass a test from memory', async (context) => {
  needs('go', succeeds('go', 'version'), context);
  const here = world({
    'go.mod': 'module app\n',
    'answer.sh': 'exit 0\n',
    'app_test.go': `package app
import ("os/exec"; "testing")
func TestAnswer(t *testing.T) { if exec.Command("sh", "answer.sh").Run() != nil { t.Fail() } }`,
  });
  const [root, cache] = execFileSync('go', ['env', 'GOROOT', 'GOCACHE'], { encoding: 'utf8' }).split('\n');
  Object.assign(here.env, { PATH: `${here.env.PATH}:${root}/bin`, GOCACHE: cache, GOFLAGS: '-trimpath' });
  const report = await runOne(here, 'go test ./... && echo "exit 1" > answer.sh', checks('go test ./...'));
  expect(report.tasks).toMatchObject([{ state: 'failed', reason: expect.stringContaining('`go test ./...` exited') }]);
});

test('a check, `setup` and `build` stop at their first failing line', async () => {
  const here = world();
  const lines = 'grep absent README.md\ntest -e README.md\n';
  expect((await runOne(here, 'touch a', checks(lines))).status).toBe('failed');
  for (const key of ['setup', 'build'])
    expect((await runOne(here, 'touch a', checks('true'), { workspace: { [key]: lines } })).status).toBe('failed');
  expect((await runOne(here, 'touch a', checks('grep absent a; test $? = 1\n'))).status).toBe('accepted');
});

test('checks get CI=true and what the project declares, and the evidence names that', async () => {
  const parent = scratch({
    'lib/package.json': '{ "name": "lib", "version": "1.0.0" }',
    'lib/index.js': '',
    'app/package.json': '{ "name": "app", "dependencies": { "lib": "file:../lib" } }',
    'app/.gitignore': 'node_modules\n.env\nset-up\nbuilt\n',
    'app/.env': 'A=1',
  });
  git(join(parent, 'app'), 'init', '--quiet');
  const here = worldIn(join(parent, 'app'));
  execFileSync('npm', ['install', '--offline'], { cwd: here.dir, env: here.env });
  commitAll(here.dir);
  here.guardCheckout();
  const check = 'test $CI = true && ls .env set-up built ../lib/index.js && node -e "require(\'lib\')"';
  const workspace = { copy: ['.env'], setup: 'touch set-up', build: 'touch built' };
  const report = await runOne(here, 'test -z "$CI" && touch a', checks(check), { workspace });

  const given = { copied: ['.env'], siblings: ['../lib'], setup: ['set-up'], build: ['built'] };
  expect(report.tasks[0].evidence).toContainEqual(expect.objectContaining({ command: check, given }));
  expect(report.checks.head.evidence).toMatchObject([
    { kind: 'install', commands: ['npm ci', 'touch set-up'], instead: [] },
    { command: check, given, clean: true, passed: true },
  ]);
  expect((await here.troupe('evidence')).stdout).toMatch(/copies of \.env; beside \.\.\/lib; .*set-up.*built/);
});

describe('a deleted cache', () => {
  const wipe = ({ env }) => rmSync(join(env.TROUPE_CACHE_DIR, 'worktrees'), { recursive: true });

  test.for(['true', 'mkdir -p "$PWD" && touch "$PWD/a"'])(
    'is no change of a worker that goes on with `%s`',
    async (then) => {
      const here = world();
      const held = await gate();
      const running = runOne(here, `if [ $TROUPE_ATTEMPT = 1 ]; then ${held.wait}; ${then}; else touch a; fi`, {
        retries: 1,
      });
      await held.reached();
      wipe(here);
      held.open();
      const report = await running;
      expect(report.tasks[0].failures).toMatchObject([
        { reason: expect.stringContaining('was deleted while it was in use') },
      ]);
      expect([report.status, changedIn(here, report.head)]).toEqual(['accepted', ['a']]);
    },
  );

  test('is no verdict of a check', async () => {
    const here = world();
    const held = await gate();
    const running = runOne(here, 'touch a', checks(`${held.wait}; test -e a`));
    await held.reached();
    wipe(here);
    held.open();
    expect(await running).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
  });
});
