// Troupe works outside the sandbox on files that were made inside. What a command leaves there must not lead it astray.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BuildCache } from '../../src/workspace/build-cache.js';
import { commandAgent } from '../support/command-agent.js';
import { git, makeRepository } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { world } from '../support/world.js';
import { openPool, read, shell } from '../workspace/support.js';
import { writeSettings } from './support.js';

test('a link in the place of a report, a note or a long text is neither written nor read through', async () => {
  const w = world();
  const decoys = scratch({ written: 'mine', 'outputs/a/completion.md': 'private' });
  const agent = commandAgent(
    w,
    `const link = (to, at) => fs.symlinkSync(${JSON.stringify(decoys)} + to, at);
    const tasks = [{ id: 'a', description: 'Write it', outputs: [{ file: 'a.txt' }] }];
    if (role === 'planner') return { level: 'L1', contract: { project: 'p', tasks } };
    link('/written', process.env.TROUPE_REPORT);
    if (role === 'leaf') {
      write('a.txt', 'a');
      link('', '.task-manifest');
      return void (await tool('report', { status: 'DONE', summary: 'Done.' }));
    }
    const folder = dirname(process.env.TROUPE_REPORT);
    if (!fs.existsSync(folder + '/again')) {
      for (const name of fs.readdirSync(folder).filter((name) => !name.endsWith('.json'))) {
        fs.rmSync(folder + '/' + name, { recursive: true });
        link('/written', folder + '/' + name);
      }
      return write(folder + '/again', '');
    }
    await tool('report', { verdict: 'pass' });`,
  );
  writeSettings(w, { ...agent.settings, review: true });

  const { code, stdout } = await w.troupe('Write it at length. '.repeat(300), '--yes');

  expect(code, stdout).toBe(0);
  expect(read(decoys, 'written')).toBe('mine');
  expect(read(w.dir, '.task-manifest/outputs/a/completion.md')).not.toContain('private');
});

test("the user's install is not copied through a link, and a manifest that never ends is not read", async () => {
  const project = { 'package.json': '{}', 'sub/package.json': '{}', 'sub/package-lock.json': '{}' };
  const root = makeRepository({ ...project, '.gitignore': 'node_modules/\n' });
  writeFiles(root, { 'sub/node_modules/left/index.js': '' });
  const decoys = scratch();
  const { lease, run, commit } = await openPool(root);
  const worker = await lease();
  const scripts = { postinstall: `ln -s ${decoys} sub/node_modules` };
  writeFiles(worker.dir, { 'package.json': JSON.stringify({ name: 'changed', scripts }) });
  run(worker, 'mkdir other && ln -s /dev/zero other/package.json');
  const files = await commit(worker);
  await worker.release();

  await (await lease({ files })).release();

  expect(readdirSync(decoys)).toEqual([]);
});

test('the git settings of a submodule that a worker fetched are not obeyed', async () => {
  const library = makeRepository({ 'lib.txt': 'lib' });
  const root = makeRepository({ 'a.txt': 'a' });
  git(root, 'update-index', '--add', '--cacheinfo', `160000,${git(library, 'rev-parse', 'HEAD')},sub`);
  writeFiles(root, { '.gitmodules': `[submodule "sub"]\n\tpath = sub\n\turl = ${library}\n` });
  git(root, 'add', '.gitmodules');
  git(root, 'commit', '-qm', 'Add a submodule');
  const trace = join(scratch(), 'ran');
  const { lease, run, changed } = await openPool(root);
  const worker = await lease();
  run(worker, `git clone -q ${library} sub && git -C sub config filter.own.clean 'touch ${trace}; cat'`);
  run(worker, "echo '* filter=own' > sub/.git/info/attributes");

  expect(await changed(worker)).toEqual([]);
  expect(existsSync(trace)).toBe(false);
  await worker.release();
});

test("pipes in the place of git's files hold up nothing", async () => {
  const { lease, run, changed } = await openPool(makeRepository({ 'a.txt': 'a' }));
  const worker = await lease();

  run(worker, 'rm .git/index && mkfifo .git/index .gitignore && echo b > b.txt');

  expect(await changed(worker)).toEqual(['b.txt']);
  await worker.release();
});

test('compiled packages are not moved through a link', async () => {
  const [target, decoys, store] = [scratch({ 'debug/deps/one': '' }), scratch(), scratch()];
  const packagesIn = async (top) =>
    new Map(existsSync(join(top, 'debug/deps/one')) ? [['one', ['debug/deps/one']]] : []);
  const folders = [{ dir: target, settings: '', packagesIn }];
  const cache = new BuildCache(store);
  await cache.lend(folders, 'check');
  await cache.takeBack();
  shell(target, `rm -r debug && ln -s ${decoys} debug`, process.env);

  await cache.lend(folders, 'check');

  expect(readdirSync(decoys)).toEqual([]);
});
