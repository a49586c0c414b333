import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSettings } from '../../src/contract/settings.js';
import { needs, succeeds } from '../support/needs.js';
import { terminal } from '../support/terminal.js';
import { states, troupeScript, world, writes } from '../support/world.js';

const manifest = (test: string) => JSON.stringify({ scripts: { test } });
const LEAVES_TRACE = {
  'package.json': manifest('node trace.js'),
  'trace.js': "fs = require('fs'); fs.writeFileSync(process.env.OUTSIDE + '/ran', '')",
};

test('init writes settings that are accepted, runs nothing, and never writes over them', async () => {
  const place = world({ ...LEAVES_TRACE, 'src/api/a.js': '', 'src/2024/b.js': '' });
  expect((await place.troupe('init')).code).toBe(0);
  expect(await readSettings(place.dir)).toMatchObject({
    checks: [{ command: 'npm test' }],
    members: [{ name: '2024' }, { name: 'api' }, { name: 'core' }],
  });
  expect(existsSync(join(place.outside, 'ran'))).toBe(false);
  const written = readFileSync(join(place.dir, 'troupe.yaml'), 'utf8');
  expect(await place.troupe('init')).toMatchObject({ code: 2, stderr: expect.stringContaining('is there already') });
  expect(readFileSync(join(place.dir, 'troupe.yaml'), 'utf8')).toBe(written);
});

test('after init in a subfolder, good work is accepted and a bug is refused', async () => {
  const place = world({
    'apps/web/package.json': manifest('node --test'),
    'apps/web/src/cart.js': 'exports.total = 1;\n',
    'apps/web/test/cart.test.js': "require('assert').equal(require('../src/cart.js').total, 1);\n",
  });
  const { json } = await place.troupe('-C', 'apps/web', 'init', '--json');
  expect(json).toMatchObject({
    file: join(place.dir, 'troupe.yaml'),
    commands: [{ purpose: 'test', command: 'cd apps/web && npm test' }],
  });
  const tasks = [
    writes('good'),
    writes('bug', 'apps/web/src/cart.js', { run: 'echo "exports.total = 2" > apps/web/src/cart.js', retries: 0 }),
  ];
  expect(states(await (await place.team()).run({ tasks }))).toEqual({ good: 'accepted', bug: 'failed' });
});

test('after init in a Maven project, valid Java is accepted and invalid Java is refused', async (context) => {
  const plugins = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'troupe-test-tools/maven');
  needs('Maven and the plugins that .ci/install-tools fetches', existsSync(plugins) && succeeds('mvn', '-v'), context);
  const place = world({
    'pom.xml': readFileSync(new URL('maven/pom.xml', import.meta.url)),
    '.mvn/maven.config': `--offline\n-Dmaven.repo.local=${plugins}\n`,
    '.gitignore': 'target\n',
    'src/main/java/Cart.java': 'class Cart {}\n',
  });
  place.env.PATH += `:${process.env.PATH}`;
  expect((await place.troupe('init', '--json')).json.commands).toEqual([{ purpose: 'test', command: 'mvn -B test' }]);
  const java = (name: string, body: string) => {
    const file = `src/main/java/${name}.java`;
    return writes(name.toLowerCase(), file, { run: `echo 'class ${name} { ${body} }' > ${file}`, retries: 0 });
  };
  const report = await (await place.team()).run({ tasks: [java('Good', 'Cart cart;'), java('Bad', 'Trolley cart;')] });
  expect(states(report)).toEqual({ good: 'accepted', bad: 'failed' });
  expect(JSON.stringify(report)).toContain('cannot find symbol');
});

test('a test that make compiles and runs fails on a second try too, when its program is up to date', async (context) => {
  needs('make and cc', succeeds('make', '--version') && succeeds('cc', '--version'), context);
  const place = world({ Makefile: 'test: a.c\n\tcc -o $@ a.c\n\t./$@\n', 'a.c': 'int main() { return 1; }\n' });
  const [{ command }] = (await place.troupe('init', '--json')).json.commands;
  const exitCode = () => spawnSync('sh', ['-c', command], { cwd: place.dir }).status;
  expect([exitCode(), exitCode()]).toEqual([2, 2]);
});

test('a manifest that cannot be read is named, and init goes on', async () => {
  const { code, stderr } = await world({ 'package.json': '{ "scripts": ' }).troupe('init');
  expect({ code, stderr }).toEqual({
    code: 0,
    stderr: expect.stringContaining('package.json was passed over: it is not JSON'),
  });
});

test.each([
  ['y', true],
  ['n', false],
])('on a terminal, init offers to try the checks: %s', async (key, isTried) => {
  const place = world({ 'package.json': manifest('node --version') });
  const screen = terminal(place, [process.execPath, troupeScript, 'init']);
  await screen.shows(/Try the checks now/);
  screen.type(key);
  expect(await screen.ended).toBe(0);
  expect(existsSync(join(place.dir, '.git/troupe/logs/doctor/checks.log'))).toBe(isTried);
});
