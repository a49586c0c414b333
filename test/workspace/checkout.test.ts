import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needs, succeeds } from '../support/needs.js';
import { commitAll, git, makeRepository } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { openPool, read } from './support.js';

const FILES = { 'a.txt': 'a\n', 'src/b.txt': 'b\n', 'lib/c.txt': 'c\n' };
const LOCAL = ['-c', 'protocol.file.allow=always'];

/** Each shapes a repository, and returns the folder to start in. */
const SHAPES = {
  'a subfolder': (root) => join(root, 'src'),
  'a detached HEAD': (root) => git(root, 'checkout', '-q', '--detach') || root,
  'a branch of any name': (root) => git(root, 'branch', '-m', 'größe/x') || root,
  'a sparse checkout': (root) => git(root, 'sparse-checkout', 'set', '--sparse-index', 'src') || root,
  'a split index': (root) => git(root, 'config', 'core.splitIndex', 'true') || root,
  'a linked worktree': (root) => {
    const dir = join(scratch(), 'linked');
    git(root, 'worktree', 'add', '-q', dir);
    return dir;
  },
  'a shallow clone, in a path with spaces and other letters': (root) => {
    commitAll(root);
    const dir = join(scratch(), 'mein Büro: 项目 "x"');
    git(root, 'clone', '-q', '--depth=1', `file://${root}`, dir);
    return dir;
  },
  'SHA-256 objects': () => {
    const dir = scratch(FILES);
    git(dir, 'init', '-q', '--object-format=sha256');
    commitAll(dir);
    return dir;
  },
  'hooks and signing': (root) => {
    const hooks = scratch();
    for (const name of ['pre-commit', 'post-checkout', 'post-index-change', 'reference-transaction', 'monitor']) {
      writeFiles(hooks, { [name]: `#!/bin/sh\ntouch '${root}/hooked'; exit 1\n` });
      chmodSync(join(hooks, name), 0o755);
    }
    git(root, 'config', 'core.hooksPath', hooks);
    git(root, 'config', 'core.fsmonitor', join(hooks, 'monitor'));
    git(root, 'config', 'commit.gpgsign', 'true');
    return root;
  },
};

test.for(Object.keys(SHAPES))('a worktree works from %s', async (shape) => {
  const { repository, lease, run, changed, commit } = await openPool(SHAPES[shape](makeRepository(FILES)));
  const worktree = await lease();
  run(worktree, 'echo more >> lib/c.txt && git commit -qam Work && git log && git fsck');
  expect(await changed(worktree)).toEqual(['lib/c.txt']);
  await worktree.prepareChecks(await commit(worktree));
  expect(read(worktree.dir, 'lib/c.txt')).toBe('c\nmore\n');
  expect(await repository.uncommitted()).toEqual([]);
});

test.for(['true', 'false'])('a rename of capitals alone is recorded, with core.ignorecase=%s', async (ignoresCase) => {
  const root = makeRepository({ 'button.js': 'b', 'parts/a.js': 'a', 'parts/deep/é.js': 'e', 'same.js': 's' });
  git(root, 'config', 'core.ignorecase', ignoresCase);
  const { lease, run, changed, commit } = await openPool(root);
  const worktree = await lease();
  run(worktree, 'mv button.js Button.js && mv parts Parts');
  const renamed = ['Button.js', 'Parts/a.js', 'Parts/deep/é.js'];
  expect(await changed(worktree)).toEqual([...renamed, 'button.js', 'parts/a.js', 'parts/deep/é.js']);
  const head = await commit(worktree);
  expect(git(root, 'ls-tree', '-rz', '--name-only', head).split('\0')).toEqual([...renamed, 'same.js', '']);
  await worktree.release();
  const next = await lease();
  expect(readdirSync(next.dir).filter((name) => name[0] !== '.')).toEqual(['button.js', 'parts', 'same.js']);
});

test("the user's ignore rules, line endings, filters and tags apply", async () => {
  const root = makeRepository({ 'a.txt': 'a\n', 'b.rot': 'uv' });
  const excludes = join(scratch({ ignore: '*.global' }), 'ignore');
  writeFiles(root, { '.git/info/exclude': '*.local', '.git/info/attributes': '*.rot filter=r.13' });
  git(root, 'config', 'core.excludesFile', excludes);
  git(root, 'config', 'core.autocrlf', 'true');
  git(root, 'config', 'core.safecrlf', 'true');
  for (const way of ['clean', 'smudge']) git(root, 'config', `filter.r.13.${way}`, 'tr "a-z" "n-za-m"');
  git(root, 'tag', '-am', 'One', 'v1');
  const { repository, lease, run, changed } = await openPool(root);
  const worktree = await lease();
  expect(run(worktree, 'cat a.txt b.rot')).toBe('a\r\nhi');
  expect(run(worktree, 'touch x.local x.global a.txt b.rot; git status --porcelain; git describe')).toBe('v1');
  writeFiles(worktree.dir, { 'a.txt': 'a\r\nb\n', 'b.rot': 'ho' });
  expect(await changed(worktree)).toEqual(['a.txt', 'b.rot']);
  const tree = await worktree.record();
  expect(`${await repository.readFile(tree, 'a.txt')}${await repository.readFile(tree, 'b.rot')}`).toBe('a\nb\nub');
});

test('a file that was committed before its attributes is no change until its bytes or mode change', async () => {
  const names = ['same.bat', 'edited.bat', 'mode.bat', 'same.up'];
  const root = makeRepository(Object.fromEntries(names.map((name) => [name, 'one\r\ntwo\n'])));
  writeFiles(root, { '.git/info/attributes': '*.bat text eol=crlf\n*.up filter=up' });
  git(root, 'config', 'filter.up.clean', 'tr a-z A-Z');
  const { lease, run, changed } = await openPool(root);
  const worktree = await lease();
  run(worktree, `touch -t 200101010000 *; printf 'one\\r\\nTWO\\r\\n' > edited.bat; chmod +x mode.bat`);
  expect(await changed(worktree)).toEqual(['edited.bat', 'mode.bat']);
});

test("submodules are there, nested ones too, from the user's copies", async () => {
  const library = makeRepository({ 'lib.txt': 'one' });
  git(library, ...LOCAL, 'submodule', 'add', makeRepository({ 'deep.txt': 'deep' }), 'inner');
  commitAll(library);
  const root = makeRepository(FILES);
  git(root, ...LOCAL, 'submodule', 'add', '--name', 'named', library, 'third party/lib');
  git(root, ...LOCAL, 'submodule', 'update', '--init', '--recursive');
  const first = commitAll(root);
  writeFiles(root, { 'third party/lib/lib.txt': 'two' });
  commitAll(join(root, 'third party/lib'));
  commitAll(root);
  const linked = join(scratch(), 'linked');
  git(root, 'worktree', 'add', '-q', linked);

  for (const start of [root, linked]) {
    const { lease, run, changed } = await openPool(start);
    const worktree = await lease();
    expect(run(worktree, 'git status --porcelain; cd third*/lib; cat lib.txt inner/deep.txt')).toBe('twodeep');
    run(worktree, 'cd third*/lib; echo forged > inner/deep.txt; touch junk; git checkout -qb mine');
    expect(await changed(worktree)).toContain('third party/lib/inner/deep.txt');
    await worktree.prepareChecks(first);
    expect(run(worktree, 'cd third*/lib; cat lib.txt inner/deep.txt; git status --porcelain')).toBe('onedeep');
    await worktree.prepareChecks(git(root, 'rev-list', '--max-parents=0', 'HEAD'));
    expect(existsSync(join(worktree.dir, 'third party'))).toBe(false);
  }
});

test('a submodule that the user has not fetched stays empty, and one that is behind is named', async () => {
  const root = makeRepository(FILES);
  git(root, 'update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},sub`);
  git(root, 'commit', '-qm', 'Add a submodule');
  const { lease, changed, allow } = await openPool(root);
  const worktree = await lease();
  expect([readdirSync(join(worktree.dir, 'sub')), await changed(worktree)]).toEqual([[], []]);
  await allow(() => git(root, 'init', '-q', 'sub'));
  await expect(lease()).rejects.toThrow('submodule sub lacks commit');
});

test("LFS files have their content, and new ones land in the user's store", async (context) => {
  needs('git-lfs', succeeds('git', 'lfs', 'version'), context);
  const root = makeRepository();
  git(root, 'lfs', 'install', '--local', '--skip-repo');
  writeFiles(root, { '.gitattributes': '*.bin filter=lfs -text\n', 'old.bin': 'old content' });
  commitAll(root);
  const { repository, lease, run, commit, allow } = await openPool(root);
  const worktree = await lease();
  expect(run(worktree, 'rm old.bin; git checkout -q old.bin; cat old.bin')).toBe('old content');
  writeFiles(worktree.dir, { 'new.bin': 'new content' });
  const result = await commit(worktree);
  expect(String(await repository.readFile(result, 'new.bin'))).toContain('oid sha256:');
  await allow(() => repository.fastForward(result));
  expect(read(root, 'new.bin')).toBe('new content');
});
