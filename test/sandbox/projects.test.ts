// Projects of each kind, with `sandbox: true` and no other setting.
import { exec, execSync } from 'node:child_process';
import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { beforeEach, expect, test } from 'vitest';
import which from 'which';
import { checks, runOne } from '../scenarios/support.js';
import { needs } from '../support/needs.js';
import { commitAll } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { type World, world } from '../support/world.js';
import { hasPython } from '../workspace/ecosystems/python-project.js';
import { registry } from './registry.js';
import { needsSandbox, writeSettings } from './support.js';

beforeEach(needsSandbox);

const KEY = 'made-up-registry-key';
const NEEDS_DEP = 'node -e "require(\'dep\')"';
const NODE_PROJECT = {
  '.gitignore': 'node_modules/\n',
  'package.json': JSON.stringify({ name: 'app', dependencies: { dep: '1.0.0' } }),
};

/** As the user, outside any sandbox. */
async function prepare(here: World, command: string) {
  await promisify(exec)(command, { cwd: here.dir, env: here.env });
  writeSettings(here, { sandbox: true });
  commitAll(here.dir);
}

function addProgram({ env }: World, name: string, context) {
  const program = which.sync(name, { nothrow: true });
  needs(name, program !== null, context);
  env.PATH += `:${dirname(program)}`;
}

/** Resolves with what the clean room installed. */
async function accepted(here: World, run: string, check: string) {
  const report = await runOne(here, `${run} && touch done`, {}, checks(check));
  expect(report.status, JSON.stringify([report.reason, report.tasks[0].failures])).toBe('accepted');
  const { evidence } = report.checks.head;
  expect(evidence.find(({ kind }) => kind === 'command')).toMatchObject({ clean: true, sandbox: { denied: [] } });
  const install = evidence.find(({ kind }) => kind === 'install');
  expect(install.sandbox).toEqual({ denied: [] });
  return install;
}

const listing = (folder: string) => execSync("find . -printf '%p %s %C@\\n' | sort", { cwd: folder, encoding: 'utf8' });

test("npm installs from the user's registry, and leaves their cache as it was", async () => {
  const here = world(NODE_PROJECT);
  const cache = join(here.outside, 'npm-cache');
  writeFiles(here.env.HOME, { '.npmrc': `registry=${(await registry()).url}\ncache=${cache}\naudit=false\n` });
  await prepare(here, 'npm install');
  const before = listing(cache);

  const install = await accepted(here, 'npm cache clean --force && npm ci', NEEDS_DEP);

  expect(install).toMatchObject({ commands: ['npm ci'], instead: [] });
  expect(listing(cache)).toBe(before);
});

test("pnpm adds to a copy of the user's install, which remembers their store", async () => {
  const here = world({ ...NODE_PROJECT, '.npmrc': `registry=${(await registry()).url}\n` });
  symlinkSync(resolve('node_modules/.bin/pnpm'), join(here.outside, 'bin/pnpm'));
  await prepare(here, 'pnpm install');
  const store = join(here.env.HOME, '.local/share/pnpm/store');
  const before = listing(store);

  const install = await accepted(here, 'pnpm add other@npm:dep', NEEDS_DEP);

  expect(install).toMatchObject({ commands: ['pnpm install --frozen-lockfile'], instead: [] });
  expect(listing(store)).toBe(before);
});

test("pip installs into an environment whose Python is on nobody's PATH", async (context) => {
  needs('Python', hasPython, context);
  const here = world({ '.gitignore': '.venv\n', 'requirements.txt': '', 'app.py': 'import extra\n' });
  const real = execSync('python3 -c "import sys; print(sys._base_executable)"', { encoding: 'utf8' }).trim();
  const python = join(scratch(), 'python3');
  symlinkSync(real, python);
  const { url } = await registry();
  writeFiles(here.env.HOME, { '.config/pip/pip.conf': `[global]\nindex-url = ${url}/simple\n` });
  await prepare(here, `${python} -m venv --without-pip --system-site-packages .venv`);

  const report = await runOne(here, 'echo extra > requirements.txt', checks('python app.py'), checks('python -V'));

  expect(report.status, JSON.stringify(report.tasks[0].failures)).toBe('accepted');
  expect(report.checks.head.evidence.at(-1)).toMatchObject({ clean: true, sandbox: { denied: [] } });
});

test.for(['the registry', "the user's cache", "the user's private modules"])(
  'Go takes a module from %s',
  async (from, context) => {
    const here = world({
      'go.mod': 'module app\n\ngo 1.20\n\nrequire example.test/dep v1.0.0\n',
      'app.go': 'package app\n\nimport _ "example.test/dep"\n',
    });
    addProgram(here, 'go', context);
    const { url, close } = await registry();
    here.env.GOPATH = join(here.outside, 'gopath');
    await prepare(
      here,
      `go telemetry off; go env -w GOPROXY=${url} GOSUMDB=off GOFLAGS=-modcacherw && go mod tidy && go mod download`,
    );
    if (from === 'the registry') await prepare(here, 'go clean -modcache && touch cleaned');
    else close();
    if (from.includes('private')) here.env.GOPRIVATE = 'example.test';
    const before = listing(here.env.GOPATH);

    expect(await accepted(here, 'go build', 'go build')).toMatchObject({ commands: ['go mod download'], instead: [] });
    expect(listing(here.env.GOPATH)).toBe(before);
  },
);

test.for(['the registry', "the user's cache"])('Cargo takes a crate from %s', async (from, context) => {
  const { url, close } = await registry();
  const here = world({
    '.gitignore': 'target\n',
    'Cargo.toml':
      '[package]\nname = "app"\nversion = "1.0.0"\n[dependencies]\ndep = { version = "1", registry = "own" }\n',
    'src/lib.rs': 'extern crate dep;\n',
  });
  addProgram(here, 'cargo', context);
  const cargo = scratch({ 'config.toml': `[registries.own]\nindex = "sparse+${url}/"\ntoken = "${KEY}"\n` });
  Object.assign(here.env, { CARGO_HOME: cargo, RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup') });
  await prepare(here, from === 'the registry' ? 'cargo fetch && rm -r "$CARGO_HOME/registry"' : 'cargo fetch');
  if (from !== 'the registry') close();
  const before = listing(cargo);

  const install = await accepted(here, `! grep -r ${KEY} "$CARGO_HOME" && cargo check`, 'cargo check');

  expect(install).toMatchObject({ commands: ['cargo fetch --locked'], instead: [] });
  expect(listing(cargo)).toBe(before);
});

test.for([
  ['env', 'NPM_TOKEN'],
  ['read', '~/.npmrc'],
])("a registry's key is withheld, and doctor names the line that allows it: %s", async ([kind, entry]) => {
  const { url, host } = await registry(KEY);
  const here = world(NODE_PROJECT);
  const npmrc = (key: string) => ({ '.npmrc': `registry=${url}\n//${host}/:_authToken=${key}\n` });
  if (kind === 'env') {
    writeFiles(here.dir, npmrc(`\${NPM_TOKEN}`));
    here.env.NPM_TOKEN = KEY;
  } else writeFiles(here.env.HOME, npmrc(KEY));
  await prepare(here, 'npm install --package-lock-only --no-audit');

  writeSettings(here, { sandbox: true, ...checks(NEEDS_DEP) });
  expect((await here.troupe('doctor', '--checks')).stdout.replace(/\s+/g, ' ')).toContain(
    `sandbox: { ${kind}: [${entry}] }`,
  );
  writeSettings(here, { sandbox: { [kind]: [entry] }, ...checks(NEEDS_DEP) });
  expect((await here.troupe('doctor', '--checks')).stdout).toMatch(/`npm ci` passed/);
});

test('a red base tells of its denial, and a registry that a worker names is not reached', async () => {
  const { url, host } = await registry();
  const here = world(NODE_PROJECT);
  writeFiles(here.dir, { 'package.json': JSON.stringify({ homepage: url, repository: { url } }) });
  const view = `echo registry=${url} > .npmrc && npm view dep --fetch-retries=0`;
  writeSettings(here, { sandbox: true, ...checks(view) });
  commitAll(here.dir);

  const line = `sandbox: { network: ["${host}"] }`;
  expect((await here.troupe('doctor', '--checks')).stdout.replace(/\s+/g, ' ')).toContain(line);
});

test("a hook in .git and a program that git ignores can be run, and the checkout's other files not read", async () => {
  const here = world({ '.gitignore': '.tools\nnotes\n' });
  mkdirSync(join(here.dir, '.git/hooks'), { recursive: true });
  const programs = {
    '.tools/bin/lint': `#!/bin/sh\n! cat ${here.dir}/notes\n`,
    '.git/hooks/pre-commit': '#!/bin/sh\nlint\n',
  };
  writeFiles(here.dir, { ...programs, notes: '' });
  for (const path of Object.keys(programs)) chmodSync(join(here.dir, path), 0o755);
  here.env.PATH += `:${here.dir}/.tools/bin`;
  writeSettings(here, { sandbox: true, ...checks(`${here.dir}/.git/hooks/pre-commit`) });

  const report = await runOne(here, 'lint && touch done');

  expect(report.status, report.reason).toBe('accepted');
});
