// Worktrees and a clean room's packages that are made ready before they are asked for.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { gate } from '../support/gate.js';
import { makeRepository } from '../support/repository.js';
import { scratch } from '../support/scratch.js';
import { isolate, openPool, read } from './support.js';

const IN_TWO = ['npm ci --ignore-scripts --no-bin-links', 'npm rebuild'];

const poolOf = ({ dir }: { dir: string }) => dirname(dirname(dir));
const slotsOf = (worktree) => readdirSync(poolOf(worktree)).filter((name) => /^\d+$/.test(name));

function wishes(more: object) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  return { spares: 0, cleanRoom: false, log: join(scratch(), 'log'), signal: stop.signal, stop, ...more };
}

test('spares are set up once, leases take them, and a clean room leaves them alone', async () => {
  const count = join(scratch(), 'count');
  const settings = { setup: `echo >> '${count}'; touch made` };
  const { lease } = await openPool(makeRepository({ a: '' }));
  const first = await lease({ settings });
  for (const _ of [1, 2]) await first.workAhead(wishes({ spares: 2 }));
  expect([read(count).length, slotsOf(first).length]).toEqual([3, 3]);

  const room = await lease({ settings, cleanSince: 'HEAD' });
  const others = [await lease({ settings }), await lease({ settings })];
  expect([read(count).length, others.map(({ dir }) => existsSync(join(dir, 'made')))]).toEqual([3, [true, true]]);
  for (const each of [room, ...others, first]) await each.release();
  expect(slotsOf(first)).toHaveLength(3);
});

test('a lease waits for the spare that is being set up, and one that is stopped is set up again', async () => {
  const [held, outside] = [await gate(), scratch()];
  const settings = { setup: `echo >> '${outside}/count'; test ! -e '${outside}/slow' || ${held.wait}; touch made` };
  const { lease } = await openPool(makeRepository({ a: '' }));
  const first = await lease({ settings });
  writeFileSync(join(outside, 'slow'), '');
  const stopped = wishes({ spares: 1 });
  const cut = first.workAhead(stopped);
  await held.reached();
  stopped.stop.abort();
  await Promise.all([cut, held.emptied()]);

  const ahead = first.workAhead(wishes({ spares: 1 }));
  await held.reached(2);
  const leasing = lease({ settings });
  held.open();
  const [second] = await Promise.all([leasing, ahead]);
  expect([read(outside, 'count').length, slotsOf(first), existsSync(join(second.dir, 'made'))]).toEqual([
    3,
    ['1', '2'],
    true,
  ]);
});

/** A project with one package from a registry of the test's. By default its script reads a file of the project. */
async function stocked({
  fields = { scripts: { postinstall: 'cp ../../schema.txt client.txt' } } as object,
  locked = { hasInstallScript: true } as object,
  files = {},
  own = {},
  env = {},
} = {}) {
  const published = JSON.stringify({ name: 'dep', version: '1.0.0', ...fields });
  const source = scratch({ 'package/package.json': published, ...files });
  const tarball = execSync('tar cz package', { cwd: source });
  const server = createServer((_, response) => response.end(tarball));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const registry = `http://127.0.0.1:${server.address().port}`;
  const manifest = { name: 'app', dependencies: { dep: '1.0.0' }, ...own };
  const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
  const dep = { version: '1.0.0', resolved: `${registry}/dep.tgz`, integrity, ...locked };
  const dir = makeRepository({
    '.gitignore': 'node_modules/\n',
    '.npmrc': `registry=${registry}\n`,
    'package.json': JSON.stringify(manifest),
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages: { '': manifest, 'node_modules/dep': dep } }),
    'schema.txt': 'old',
    'node_modules/dep/index.js': '',
  });
  const pool = await openPool(dir, { ...isolate(), npm_config_offline: undefined, ...env });
  const worker = await pool.lease();
  const wished = wishes({ cleanRoom: true });
  const ahead = worker.workAhead(wished);
  const stock = join(poolOf(worker), 'troupe-stock');
  await once(server, 'request');
  /** What a clean room does with the worker's files as they stand. */
  const install = async () => {
    const commit = await pool.commit(worker);
    const room = await pool.lease({ base: commit, cleanSince: await pool.repository.resolve('HEAD') });
    onTestFinished(() => room.release());
    return [(await room.install(commit)).commands, read(room.dir, 'node_modules/dep/client.txt')];
  };
  return { worker, ahead, stock, install, stop: wished.stop };
}

test("a clean room takes the packages that were unpacked ahead, once, and runs their scripts on the head's files", async () => {
  const { worker, ahead, stock, install } = await stocked();
  writeFileSync(join(worker.dir, 'schema.txt'), 'new');
  expect(await install()).toEqual([IN_TWO, 'new']);
  await ahead;
  expect([existsSync(stock), await install()]).toEqual([false, [['npm ci'], 'new']]);
});

test('it installs afresh where the manifest has changed, and the unused packages go with the run', async () => {
  const { worker, ahead, stock, install, stop } = await stocked();
  const manifest = join(worker.dir, 'package.json');
  writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest, 'utf8')), private: true }));
  expect([await install(), existsSync(stock)]).toEqual([[['npm ci'], 'old'], true]);
  stop.abort();
  await ahead;
  expect(existsSync(stock)).toBe(false);
});

test('a script that fails on the packages from ahead is judged by the install in one piece', async () => {
  const { worker, install } = await stocked();
  rmSync(join(worker.dir, 'schema.txt'));
  await expect(install()).rejects.toMatchObject({ command: 'npm ci' });
});

test("the project's `dependencies` script runs, as in any `npm ci`", async () => {
  const { install } = await stocked({ own: { scripts: { dependencies: 'echo own > node_modules/dep/client.txt' } } });
  expect(await install()).toEqual([['npm ci'], 'own\n']);
});

test('a native package is compiled though the lockfile names no script', async () => {
  const shell = join(scratch(), 'shell');
  writeFileSync(shell, '#!/bin/sh\necho "$2" > client.txt\n', { mode: 0o755 });
  const files = { 'package/binding.gyp': '{}' };
  const { install } = await stocked({ fields: {}, locked: {}, files, env: { npm_config_script_shell: shell } });
  expect(await install()).toEqual([IN_TWO, 'node-gyp rebuild\n']);
});

test('programs are linked after `preinstall` and before `postinstall`, as in any `npm ci`', async () => {
  const look = 'test -e ../.bin/tool; echo $? >> client.txt';
  const bin = { tool: 'tool.js' };
  const { install } = await stocked({
    fields: { bin, scripts: { preinstall: look, postinstall: look } },
    locked: { bin, hasInstallScript: true },
    files: { 'package/tool.js': '' },
  });
  expect((await install())[1]).toBe('1\n0\n');
});
