import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitAll, git, makeRepository } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { isolate, openPool, read } from './support.js';

const FILES = { 'a.txt': 'a\n', 'src/b.txt': 'b\n', '.gitignore': 'dist/\nnode_modules/\n' };

test.for([
  ['echo x > a.txt; git stash -q; echo y > new', ['new']],
  ['echo x > a.txt; git reset -q --hard; rm src/b.txt', ['src/b.txt']],
  ['git checkout -qb main; echo x > a.txt; git commit -qam x; git tag v1; git config core.bare true', ['a.txt']],
  [
    'git update-index --assume-unchanged a.txt; echo x > a.txt; echo new > .git/info/exclude; touch new',
    ['a.txt', 'new'],
  ],
  ['echo x > a.txt; touch .git/index.lock; git rev-parse HEAD > .git/MERGE_HEAD', ['a.txt']],
  ['rm -rf .git; echo x > a.txt; ! git status', ['a.txt']],
  ['git init -q n; touch n/f; git init -q n/m; touch n/m/g; git init -q empty', ['n/f', 'n/m/g']],
  ['git clone -q . n', ['n/.gitignore', 'n/a.txt', 'n/src/b.txt']],
  ['rm a.txt; git init -q a.txt; touch a.txt/f; rm -r src; touch src', ['a.txt', 'a.txt/f', 'src', 'src/b.txt']],
  ['mv src lib; ln -s lib src; chmod +x a.txt', ['a.txt', 'lib/b.txt', 'src', 'src/b.txt']],
  [
    'ln -s /usr node_modules; mkdir -p dist .task-manifest __pycache__; touch dist/f .task-manifest/f __pycache__/f',
    [],
  ],
  ['touch -- --force ":(top)*" "ü ñ"', ['--force', ':(top)*', 'ü ñ']],
])('after `%s`, the record is what the worker left and the user has lost nothing', async ([command, paths]) => {
  const root = makeRepository(FILES);
  writeFiles(root, { 'a.txt': 'stashed\n' });
  git(root, 'stash');
  writeFiles(root, { 'a.txt': 'mine\n', untracked: '' });
  const { lease, run, changed } = await openPool(root);
  const worktree = await lease();
  run(worktree, `set -e; ${command}`);
  expect(await changed(worktree)).toEqual(paths);
  await worktree.release();

  const next = await lease();
  expect(await changed(next)).toEqual([]);
  expect(run(next, 'git status --porcelain --ignored; git stash list; cat a.txt')).toBe('a');
});

test("a retry has the earlier attempt's files, as changes to its base", async () => {
  const { lease, run, changed } = await openPool(makeRepository(FILES));
  const first = await lease();
  run(first, 'echo x > a.txt; touch new');
  const second = await lease({ files: await first.record() });
  expect(run(second, 'git status --porcelain')).toBe('M a.txt\n?? new');
  expect(await changed(second)).toEqual(['a.txt', 'new']);
});

test('a tracked contract stays as it is in the base', async () => {
  const { lease, run, changed } = await openPool(makeRepository({ '.task-manifest/task-contract.yaml': 'x' }));
  const worktree = await lease();
  run(worktree, 'rm -r .task-manifest');
  expect(await changed(worktree)).toEqual([]);
});

test("checks see the commit, the copied files and the build's output, and nothing else", async () => {
  const root = makeRepository(FILES);
  writeFiles(root, { '.env': 'KEY=1', 'src/x.local': 'local', 'a.txt': 'uncommitted' });
  const { lease, run, changed, commit } = await openPool(root);
  const settings = { copy: ['.env', '**/*.local', 'a.txt', 'absent'], build: 'mkdir dist && cp a.txt dist/built' };
  const worktree = await lease({ settings });
  expect(run(worktree, 'cat a.txt .env src/x.local')).toBe('a\nKEY=1local');
  run(worktree, 'echo x > a.txt; echo KEY=2 > .env; mkdir -p dist .task-manifest/outputs; touch dist/fake');
  expect(await changed(worktree)).toEqual(['a.txt']);
  const result = await commit(worktree);
  expect(existsSync(join(worktree.dir, '.task-manifest/outputs'))).toBe(true);
  run(worktree, 'echo late > a.txt; touch late');

  await worktree.prepareChecks(result);
  expect(readdirSync(worktree.dir).sort()).toEqual(['.env', '.git', '.gitignore', 'a.txt', 'dist', 'src']);
  expect(run(worktree, 'ls dist; cat dist/built; git rev-parse HEAD; cat .env')).toBe(`built\nx\n${result}\nKEY=1`);
  await expect((await lease({ settings: { build: 'exit 2' } })).prepareChecks(result)).rejects.toThrow('exit code 2');
});

test('setup runs when the worktree is made, when a lockfile changes, and when its output was touched', async () => {
  const root = makeRepository({ 'Gemfile.lock': 'one\n', '.gitignore': 'vendor/\n*.o\n' });
  const runs = join(scratch(), 'runs');
  const settings = {
    setup: `mkdir vendor lib; cp Gemfile.lock vendor/gem; touch made lib/x.o; cat Gemfile.lock >> '${runs}'`,
  };
  const { lease, run, changed, allow } = await openPool(root, isolate());
  await (await lease({ settings })).release();
  const worktree = await lease({ settings });
  expect(read(runs)).toBe('one\n');
  run(worktree, 'test -f made && echo forged > vendor/gem && touch lib/x.c');
  expect(await changed(worktree)).toEqual(['lib/x.c']);
  await worktree.prepareChecks(git(root, 'rev-parse', 'HEAD'));
  expect(read(worktree.dir, 'vendor/gem')).toBe('one\n');
  await allow(() => writeFiles(root, { 'Gemfile.lock': 'two\n' }));
  await worktree.prepareChecks(await allow(() => commitAll(root)));
  expect(read(runs)).toBe('one\none\ntwo\n');
});
