import { createHash, randomBytes } from 'node:crypto';
import { chmodSync, existsSync, renameSync, statSync, symlinkSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { locateRepository } from '../../src/workspace/locate.js';
import { openRepository } from '../../src/workspace/repository.js';
import { commitAll, fingerprint, git, makeRepository } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { isolate, read } from './support.js';

beforeEach(() => void isolate());

/** A commit on top of `main`, which stays where it is. */
function side(root: string, files: Record<string, string | Buffer>) {
  git(root, 'checkout', '-q', '--detach', 'main');
  writeFiles(root, files);
  const commit = commitAll(root);
  git(root, 'checkout', '-q', 'main');
  return commit;
}

test('a repository is found from a subfolder, whatever GIT_DIR says', async () => {
  const root = makeRepository({ 'src/a': '' });
  vi.stubEnv('GIT_DIR', join(makeRepository(), '.git'));
  expect(await locateRepository(join(root, 'src'))).toEqual({ root, commonDir: join(root, '.git') });
});

test('what is no usable repository is named, with the fix', async () => {
  const dir = scratch();
  expect(await locateRepository(dir)).toBeUndefined();
  await expect(openRepository(dir)).rejects.toThrow('git init');
  git(dir, 'init', '-q', '--bare', 'bare');
  await expect(openRepository(join(dir, 'bare'))).rejects.toThrow('bare repository');
  git(dir, 'init', '-q', 'new');
  await expect((await openRepository(join(dir, 'new'))).resolve('HEAD')).rejects.toThrow('first commit');
  vi.stubEnv('GIT_TEST_ASSUME_DIFFERENT_OWNER', '1');
  await expect(locateRepository(join(dir, 'new'))).rejects.toThrow('safe.directory');

  vi.stubEnv('PATH', dir);
  await expect(locateRepository(dir)).rejects.toMatchObject({ code: 'git-missing' });
  writeFiles(dir, { git: '#!/bin/sh\necho git version 2.34.1\n' });
  chmodSync(join(dir, 'git'), 0o755);
  await expect(openRepository(dir)).rejects.toMatchObject({ code: 'git-too-old' });
});

test('revisions and paths are never options or patterns', async () => {
  const root = makeRepository({ '--help': 'dash', ':(top)*': 'magic', 'a\nb': 'line', 'dir/ü ñ': 'letters' });
  const repository = await openRepository(root);
  for (const revision of ['--all', '^HEAD', 'HEAD..HEAD', 'nope', '', 'a\0']) {
    await expect(repository.resolve(revision)).rejects.toMatchObject({ code: 'bad-revision' });
  }
  await expect(repository.patch(`--output=${root}/x`, 'HEAD', 9)).rejects.toMatchObject({ code: 'bad-revision' });
  const paths = await repository.listFiles('HEAD');
  const texts = await Promise.all(paths.map(async (path) => String(await repository.readFile('HEAD', path))));
  expect(texts).toEqual(['dash', 'magic', 'line', 'letters']);
  for (const path of ['dir', '*', '../x', '']) expect(await repository.readFile('HEAD', path)).toBeUndefined();
  await expect(repository.readFile('f'.repeat(40), 'x')).rejects.toMatchObject({ code: 'git-failed' });
  expect(await repository.hashFile('HEAD', '--help')).toBe(createHash('sha256').update('dash').digest('hex'));
});

test('uncommitted changes are listed without a write to the index', async () => {
  const root = makeRepository({ a: 'a', b: 'b', c: 'c' });
  git(root, 'mv', 'a', 'moved');
  writeFiles(root, { b: 'edit', 'new/file': '', '.task-manifest/x': '', 'api/.venv/bin/python': '' });
  writeFiles(root, { 'env/pyvenv.cfg': '', 'env/bin/python': '' });
  utimesSync(join(root, 'c'), 1, 1);
  const before = fingerprint(root);
  expect((await (await openRepository(root)).uncommitted()).sort()).toEqual(['a', 'b', 'moved', 'new/file']);
  expect(fingerprint(root)).toEqual(before);
});

test('changes show renames as two paths, modes and links; a long patch is cut', async () => {
  const root = makeRepository({ old: 'same', run: 'x' });
  renameSync(join(root, 'old'), join(root, 'new'));
  chmodSync(join(root, 'run'), 0o755);
  symlinkSync('/etc', join(root, 'link'));
  const head = commitAll(root);
  const repository = await openRepository(root);
  expect(await repository.changes('HEAD^', head)).toMatchObject([
    { path: 'link', oldMode: null, newMode: '120000' },
    { path: 'new', oldMode: null, newMode: '100644' },
    { path: 'old', oldMode: '100644', newMode: null },
    { path: 'run', oldMode: '100644', newMode: '100755' },
  ]);
  expect(String(await repository.readFile(head, 'link'))).toBe('/etc');
  const patch = await repository.patch(head, side(root, { big: 'é\n'.repeat(200_000) }), 500);
  expect(patch).toMatch(/^diff --git[^\ufffd]{300,500}\n\[The diff is cut here, at 500 bytes\.\]\n$/);
});

test('combine merges dependency lists by entry, and marks real conflicts', async () => {
  const manifest = (dependencies) => `${JSON.stringify({ name: 'app', dependencies }, null, 4)}\n`;
  const root = makeRepository({ 'app/package.json': manifest({ a: '1' }), text: 'base\n' });
  const ours = side(root, { 'app/package.json': manifest({ a: '1', c: '1' }), text: 'ours\n' });
  const theirs = side(root, { 'app/package.json': manifest({ a: '1', b: '1' }), text: 'theirs\n' });
  const clashing = side(root, { 'app/package.json': manifest({ a: '1', c: '2' }) });
  const before = fingerprint(root);
  const repository = await openRepository(root);

  const { tree, conflicts } = await repository.combine(ours, theirs);
  expect(conflicts).toEqual(['text']);
  expect(String(await repository.readFile(tree, 'app/package.json'))).toBe(manifest({ a: '1', b: '1', c: '1' }));
  expect(String(await repository.readFile(tree, 'text'))).toMatch(/<<<<<<<.*ours.*theirs.*>>>>>>>/s);
  expect((await repository.combine(ours, clashing)).conflicts).toEqual(['app/package.json']);
  expect(await repository.mergeBase(ours, theirs)).toBe(git(root, 'rev-parse', 'main'));
  expect(fingerprint(root)).toEqual(before);
});

test('replacePaths takes, drops and leaves paths', async () => {
  const root = makeRepository({ a: '1', b: '1' });
  const repository = await openRepository(root);
  const tree = await repository.replacePaths(side(root, { a: '2', b: '2', c: '2' }), 'main', ['a', 'c', '*']);
  expect((await repository.changes('main', tree)).map(({ path }) => path)).toEqual(['b']);
});

test("commits carry the user's identity if there is one, and meet no hook or signing", async () => {
  const root = makeRepository({ a: '' });
  writeFiles(root, { '.git/hooks/reference-transaction': '#!/bin/sh\nexit 1\n' });
  chmodSync(join(root, '.git/hooks/reference-transaction'), 0o755);
  git(root, 'config', 'commit.gpgsign', 'true');
  const author = async () => {
    const repository = await openRepository(root);
    await repository.writeRef(
      'refs/troupe/x',
      await repository.commit(await repository.treeOf('HEAD'), ['HEAD'], '--x'),
    );
    return git(root, 'log', '-1', '--format=%an %ae %s', 'refs/troupe/x');
  };
  vi.stubEnv('EMAIL', undefined);
  expect(await author()).toBe('Troupe troupe@localhost --x');
  git(root, 'config', 'user.name', 'Zoë');
  git(root, 'config', 'user.email', 'z@example.com');
  expect(await author()).toBe('Zoë z@example.com --x');
});

test('a ref moves only from where it should stand, and not while it is checked out', async () => {
  const root = makeRepository({ a: '' });
  const [one, two] = [side(root, { a: '1' }), side(root, { a: '2' })];
  const repository = await openRepository(root);
  const ref = 'refs/heads/troupe/x';
  expect(await repository.moveRef(ref, undefined, one)).toEqual({ moved: true });
  expect(await repository.moveRef(ref, undefined, one)).toEqual({ moved: true });
  expect(await repository.readRef('refs/heads/troupe')).toBeUndefined();
  expect(await repository.moveRef(ref, undefined, two)).toMatchObject({ why: expect.stringContaining('someone else') });
  git(root, 'checkout', '-q', 'troupe/x');
  expect(await repository.moveRef(ref, one, two)).toMatchObject({ why: expect.stringContaining('checked out') });
  git(root, 'checkout', '-q', '--detach');
  expect(await repository.currentBranch()).toBeNull();
  expect(await repository.moveRef(ref, one, two)).toEqual({ moved: true });
  expect(await repository.readRef(ref)).toBe(two);
});

test('fastForward keeps unrelated edits, and otherwise changes nothing', async () => {
  const root = makeRepository({ a: 'a', b: 'b', c: 'c' });
  const [result, other] = [side(root, { a: 'new', made: 'new' }), side(root, { c: 'other' })];
  git(root, 'config', 'merge.autoStash', 'true');
  writeFiles(root, { '.git/info/exclude': 'made' });
  const repository = await openRepository(root);
  for (const path of ['a', 'made']) {
    writeFiles(root, { [path]: 'mine' });
    const before = fingerprint(root);
    await expect(repository.fastForward(result)).rejects.toThrow(`\t${path}`);
    expect(fingerprint(root)).toEqual(before);
    git(root, 'reset', '-q', '--hard');
    git(root, 'clean', '-qfx');
  }
  writeFiles(root, { b: 'mine' });
  await repository.fastForward(result);
  expect([git(root, 'rev-parse', 'main'), read(root, 'a'), read(root, 'b')]).toEqual([result, 'new', 'mine']);
  await expect(repository.fastForward(other)).rejects.toMatchObject({ code: 'not-fast-forward' });
});

test('a bundle carries only what the bases lack, and leaves no ref', async () => {
  const root = makeRepository({ big: randomBytes(100_000) });
  const clone = scratch();
  git(clone, 'clone', '-q', '--no-local', root, '.');
  const refs = [root, clone].map((dir) => git(dir, 'for-each-ref'));
  const [here, there, stranger] = await Promise.all([root, clone, makeRepository()].map(openRepository));
  const first = side(root, { a: '1' });
  const second = await here.commit(await here.treeOf(side(root, { a: '2' })), [first], 'Second');
  const file = join(scratch(), 'bundle');

  for (const [commit, base] of [
    [first, await here.resolve('main')],
    [second, first],
  ]) {
    expect(await there.has(commit)).toBe(false);
    await here.bundle(commit, [base, 'f'.repeat(40)], file);
    expect(statSync(file).size).toBeLessThan(1000);
    await there.unbundle(file);
    expect(await there.has(commit)).toBe(true);
  }
  expect([root, clone].map((dir) => git(dir, 'for-each-ref'))).toEqual(refs);
  expect(existsSync(join(clone, 'a'))).toBe(false);
  await expect(stranger.unbundle(file)).rejects.toMatchObject({ code: 'bad-bundle' });
  expect(await stranger.has(second)).toBe(false);
  truncateSync(file, 100);
  await expect(there.unbundle(file)).rejects.toMatchObject({ code: 'bad-bundle' });
});
