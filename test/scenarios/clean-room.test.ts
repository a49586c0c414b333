// The head is checked in a new folder, with a fresh install from its lockfiles.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { gate } from '../support/gate.js';
import { needs, succeeds } from '../support/needs.js';
import { commitAll } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { states, type World, world, writes } from '../support/world.js';
import { checks, runOne, task, traces } from './support.js';

const NPMRC = 'audit=false\nfund=false\nupdate-notifier=false\n';
const GENERATE = 'mkdir -p node_modules && cp schema.txt node_modules/.client && echo ran >> "$OUTSIDE/scripts"';

/** An npm project that the user has installed. */
function installed(manifest: object, files: Record<string, string> = {}, npmrc = 'offline=true') {
  const here = world({
    '.gitignore': 'node_modules/\n',
    '.npmrc': `${NPMRC}${npmrc}\n`,
    'package.json': JSON.stringify({ name: 'app', ...manifest }),
    'schema.txt': 'valid\n',
    ...files,
  });
  execSync('npm install', { cwd: here.dir, env: here.env });
  commitAll(here.dir);
  rmSync(join(here.outside, 'scripts'), { force: true });
  return here;
}

/** A project whose lockfile names one package on a registry of the test's, and whose user has a copy but no cache. */
async function withRegistry(scripts = {}) {
  const source = scratch({ 'package/package.json': '{ "name": "dep", "version": "1.0.0" }', 'package/index.js': '' });
  execSync('tar czf dep.tgz package', { cwd: source });
  const tarball = readFileSync(join(source, 'dep.tgz'));
  const server = createServer((_, response) => response.end(tarball));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const registry = `http://127.0.0.1:${server.address().port}`;
  const manifest = { name: 'app', dependencies: { dep: '1.0.0' } };
  const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
  const dep = { version: '1.0.0', resolved: `${registry}/dep.tgz`, integrity };
  const here = world({
    '.gitignore': 'node_modules/\n',
    '.npmrc': `${NPMRC}registry=${registry}\n`,
    'package.json': JSON.stringify({ ...manifest, scripts }),
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages: { '': manifest, 'node_modules/dep': dep } }),
    'schema.txt': 'valid\n',
    'node_modules/dep/index.js': '',
    'node_modules/.client': 'valid\n',
  });
  return { here, server };
}

const installOf = (report) => report.checks.head.evidence.find(({ kind }) => kind === 'install');
const verified = async (here: World) => (await here.troupe('verify', '--json')).json;

test('what an install script makes of a broken file fails the run, and the task that broke it', async () => {
  const here = installed({ scripts: { postinstall: GENERATE } });
  const report = await (await here.team()).run({
    ...checks('grep -x valid node_modules/.client'),
    tasks: [
      task('breaks', 'schema.txt', { run: 'echo broken > schema.txt', retries: 0 }),
      writes('last', 'last', { depends_on: ['breaks'], retries: 0 }),
    ],
  });
  expect([report.status, states(report)]).toEqual(['failed', { breaks: 'failed', last: 'accepted' }]);
  expect((await verified(here)).project).toMatchObject([{ kind: 'install' }, { passed: false, clean: true }]);
});

test('work that needs its install script run again is accepted', async () => {
  const here = installed({ scripts: { postinstall: GENERATE } });
  const report = await runOne(here, 'echo newer > schema.txt', checks('grep newer node_modules/.client'));
  expect(report).toMatchObject({ status: 'accepted', tasks: [{ attempts: 1 }] });
});

test("the clean room is the last merge's check: the suite and the install scripts run once on the head", async () => {
  const here = installed({ scripts: { postinstall: GENERATE } });
  const report = await (await here.team()).run({
    ...checks('echo "$(ls ?.txt | xargs) in $PWD" >> "$OUTSIDE/suites"'),
    tasks: [writes('a'), writes('b', 'b.txt', { depends_on: ['a'] })],
  });
  expect(installOf(report)).toMatchObject({ commands: ['npm ci'], instead: [], passed: true });
  expect(traces(here, 'scripts')).toHaveLength(1);
  expect(traces(here, 'suites')).toEqual(
    [/^in .*work$/, /^a.txt in .*work$/, /^a.txt b.txt in .*clean-\w+$/].map((each) => expect.stringMatching(each)),
  );
  expect((await verified(here)).ok).toBe(true);
  expect(new Set(traces(here, 'suites').slice(-2)).size).toBe(2);
});

test.for([
  ['leaves the lockfile behind', 'npm pkg set dependencies.left=file:left'],
  ['breaks an install script', 'rm schema.txt'],
])('a change that %s fails the run, though it has no check', async ([, run]) => {
  const here = installed({ scripts: { postinstall: GENERATE } }, { 'left/package.json': '{ "name": "left" }' });
  const report = await runOne(here, run);
  expect(report).toMatchObject({
    status: 'failed',
    checks: { head: { passed: false, evidence: [{ command: 'npm ci' }] } },
  });
});

test('a repair mends the install', async () => {
  const here = installed({}, { 'left/package.json': '{ "name": "left" }' });
  const run = 'npm pkg set dependencies.left=file:left; test $TROUPE_ATTEMPT = 1 || npm install';
  expect(await runOne(here, run)).toMatchObject({ status: 'accepted', tasks: [{ attempts: 2 }] });
});

test("a package that only the user's install has is not there, and the run says what to do", async () => {
  const here = installed({});
  writeFiles(here.dir, { 'node_modules/undeclared/index.js': '' });
  const check = checks('node -e "require(\'undeclared\')"');
  expect((await runOne(here, 'touch a', check)).status).toBe('failed');
  expect(await runOne(here, 'touch a', {}, check)).toMatchObject({
    status: 'failed',
    reason: expect.stringMatching(/without this run's work too.*workspace\.setup/),
  });
});

test('with no lockfile, or one that was behind already, the evidence and the summary say what was done', async () => {
  const here = installed({ scripts: { postinstall: GENERATE } }, { 'left/package.json': '{ "name": "left" }' });
  execSync('npm pkg set dependencies.left=file:left', { cwd: here.dir, env: here.env });
  commitAll(here.dir);
  expect(installOf(await runOne(here, 'touch a')).instead).toEqual([
    'For npm, a fresh install fails before this work too: a copy of your install was used, and its install scripts were run.',
  ]);
  rmSync(join(here.dir, 'package-lock.json'));
  commitAll(here.dir);
  const said = 'For npm, there is no lockfile: what the manifests allow was installed afresh.';
  expect(installOf(await runOne(here, 'touch a')).instead).toEqual([said]);
  expect((await here.troupe('status')).stdout).toContain(said);
});

test('with no network it says so, and still runs the install scripts on the head', async () => {
  const { here, server } = await withRegistry({ postinstall: GENERATE });
  server.close();
  const check = checks('grep -x valid node_modules/.client && node -e "require(\'dep\')"');
  const report = await runOne(here, 'touch a', {}, check);
  expect([report.status, installOf(report).instead]).toEqual([
    'accepted',
    [expect.stringContaining('there is no network')],
  ]);
  expect((await runOne(here, 'echo broken > schema.txt', {}, check)).status).toBe('failed');
});

test('packages are downloaded while the worker works, with no script', async () => {
  const { here, server } = await withRegistry({ postinstall: GENERATE });
  const [asked, working] = [once(server, 'request'), await gate()];
  const running = runOne(here, `${working.wait}; touch a`, checks('node -e "require(\'dep\')"'));
  await Promise.all([asked, working.reached()]);
  working.open();
  expect(installOf(await running)).toMatchObject({ commands: ['npm ci'], instead: [] });
  expect(traces(here, 'scripts')).toHaveLength(1);
});

const LEFT = { 'left/package.json': '{ "name": "left" }', 'left/index.js': '' };
const NEEDS_LEFT = 'node -e "require(\'left\')"';

test("another package manager's lockfile does not excuse the project's own", async () => {
  const run = 'npm pkg set dependencies.left=file:left; touch pnpm-lock.yaml';
  const report = await runOne(installed({}, LEFT), run);
  expect(report).toMatchObject({ status: 'failed', checks: { head: { evidence: [{ command: 'npm ci' }] } } });
});

test('a package that the work adds, with a lockfile of its own, is installed', async () => {
  const run = 'mkdir web && cp .npmrc web && cd web && echo {} > package.json && npm install ../left';
  const report = await runOne(installed({}, LEFT), run, checks(`cd web && ${NEEDS_LEFT}`));
  expect([report.status, installOf(report).commands]).toEqual(['accepted', ['npm ci', 'npm ci']]);
});

test("a `setup` that installs in a subfolder does not stand for the top's install", async () => {
  const here = installed({ dependencies: { left: 'file:left' } }, LEFT);
  const workspace = { setup: 'cd left && npm install --offline --no-package-lock' };
  expect((await runOne(here, 'touch a', checks(NEEDS_LEFT), { workspace })).status).toBe('accepted');
});

test("uv installs the extras that the user has, and the user's activated tools are out of reach", async (context) => {
  needs('uv', succeeds('python3', '-c', 'import uv'), context);
  const backend = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n';
  const toolNamed = (name: string) => ({
    [`${name}/pyproject.toml`]: `[project]\nname = "${name}"\nversion = "1"\nscripts.${name} = "${name}:main"\n${backend}`,
    [`${name}/src/${name}/__init__.py`]: 'def main(): pass\n',
  });
  const here = world({
    '.gitignore': '.venv\n__pycache__\n',
    'pyproject.toml': `[project]\nname = "app"\nversion = "1"\noptional-dependencies = { ci = ["declared"] }
      [tool.uv.sources]\ndeclared = { path = "declared" }\n`,
    ...toolNamed('declared'),
    ...toolNamed('stray'),
  });
  const uv = execSync('python3 -c "import uv; print(uv.find_uv_bin())"', { encoding: 'utf8' }).trim();
  symlinkSync(uv, join(here.outside, 'bin/uv'));
  here.env.UV_OFFLINE = '1';
  execSync('uv sync -q --extra ci && uv pip install -q ./stray', { cwd: here.dir, env: here.env });
  commitAll(here.dir);
  const venv = join(here.dir, '.venv');
  Object.assign(here.env, { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${here.env.PATH}` });

  const report = await runOne(here, 'touch a', checks('declared'));
  expect([report.status, installOf(report).commands]).toEqual(['accepted', [expect.stringContaining('uv sync')]]);
  expect((await runOne(here, 'touch a', checks('stray'))).tasks[0].failures[0].reason).toMatch(
    /fails on a fresh install.*not found/,
  );
});
