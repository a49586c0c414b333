import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { git, makeRepository } from '../support/repository.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { openPool, read } from './support.js';

test.for([
  ['plain', '.env\n*.json\n!other.json\nnotes\n'],
  ['saved on Windows', '\uFEFF.env\r\n# local settings\r\n*.json\r\n!other.json\r\nnotes'],
])(
  'a %s `.worktreeinclude` brings the ignored files that it lists, and they are never recorded',
  async ([, listed]) => {
    const root = makeRepository({ '.gitignore': '.env\n*.json\nsecret\nnode_modules\n', '.worktreeinclude': listed });
    const untracked = ['.env', 'deep/app.json', 'deep/other.json', 'node_modules/a/a.json', 'notes', 'secret'];
    writeFiles(root, Object.fromEntries(untracked.map((path) => [path, 'mine'])));
    const head = git(root, 'rev-parse', 'HEAD');
    const { lease, changed, commit } = await openPool(root);

    const worktree = await lease();
    expect(untracked.filter((path) => existsSync(join(worktree.dir, path)))).toEqual(['.env', 'deep/app.json']);
    writeFiles(worktree.dir, { '.env': 'changed', '.gitignore': '', '.worktreeinclude': 'secret\n' });
    expect(await changed(worktree)).toEqual(['.gitignore', '.worktreeinclude']);
    const work = await commit(worktree);
    for (const each of [worktree, await lease({ cleanSince: head })]) {
      expect((await each.prepareChecks(work)).given).toEqual({ copied: ['.env', 'deep/app.json'] });
      expect(read(each.dir, '.env')).toBe('mine');
    }
  },
);

test('`.worktreeinclude` brings no build, which would pass for the new code', async () => {
  const listed = 'dist/\n*.key\n';
  const root = makeRepository({ '.gitignore': listed, '.worktreeinclude': listed, 'lib/a.js': '' });
  const untracked = ['dist/a.js', 'web/dist/b.js', 'lib/local.key'];
  writeFiles(root, Object.fromEntries(untracked.map((path) => [path, 'mine'])));
  const { dir } = await (await openPool(root)).lease();
  expect(untracked.filter((path) => existsSync(join(dir, path)))).toEqual(['lib/local.key']);
});

test('`copy` links a folder beside the repository, and passes over one that is absent', async () => {
  const data = `../${basename(scratch({ 'rates.csv': '1' }))}`;
  const root = makeRepository({ '.gitignore': '.env\n', '.env': 'mine' });
  const head = git(root, 'rev-parse', 'HEAD');
  const { lease } = await openPool(root);
  for (const request of [{}, { cleanSince: head }]) {
    const worktree = await lease({ ...request, settings: { copy: ['.env', `${data}/rates.csv`, '../absent'] } });
    expect((await worktree.prepareChecks(head)).given).toEqual({ copied: ['.env'], siblings: [data] });
    expect(read(worktree.dir, data, 'rates.csv')).toBe('1');
  }
});
