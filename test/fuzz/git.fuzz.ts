import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect } from 'vitest';
import { listBlobs } from '../../src/evidence/change/blobs.js';
import { mergePackageJson, onlyDependenciesDiffer } from '../../src/workspace/package-json.js';
import { openRepository } from '../../src/workspace/repository.js';
import { git, makeRepository } from '../support/repository.js';
import { fuzz, mutated, orRefusal } from './fuzz.js';

const fileName = mutated('a b.txt', ':(top)-x', '100644 blob\t"a"')
  .map((name) => Buffer.from(name.replace(/[/\0]/g, '').slice(0, 60)).toString())
  .filter((name) => !/^(\.*|\.git.*)$/is.test(name));
let dir: string;

// Git's format is fixed, and only the names in it are anyone's choice. So a real git lists hostile names.
fuzz("git's output", fc.uniqueArray(fileName, { minLength: 1, maxLength: 8 }), async (names) => {
  dir ??= makeRepository();
  const repository = await openRepository(dir);
  const feed = (input: string, ...args: string[]) => execFileSync('git', args, { cwd: dir, input }).toString().trim();
  const commitOf = (text: string) => {
    const blob = feed(text, 'hash-object', '-w', '--stdin');
    const tree = feed(names.map((name) => `100644 blob ${blob}\t${name}\0`).join(''), 'mktree', '-z');
    return git(dir, 'commit-tree', '-p', 'HEAD', '-m', text, tree);
  };
  const [ours, theirs] = [commitOf('ours'), commitOf('theirs')];
  const listings = [
    await repository.listFiles(ours),
    (await repository.changes('HEAD', ours)).map(({ path }) => path),
    (await listBlobs(repository, ours, () => true)).map(({ path }) => path),
    (await repository.combine(ours, theirs)).conflicts,
  ];
  for (const listing of listings) expect(listing.toSorted()).toEqual(names.toSorted());
  expect(String(await repository.readFile(ours, names[0]))).toBe('ours');
  expect(await repository.replacePaths(ours, theirs, names)).toBe(await repository.treeOf(theirs));
  await orRefusal(() => repository.resolve(names[0]));
});

const MANIFEST = '{\n  "name": "a",\n  "scripts": { "test": "b" },\n  "dependencies": { "c": "1", "d": "2" }\n}\n';
const manifest = mutated(MANIFEST).map((text) => Buffer.from(text));

fuzz('package.json', fc.tuple(manifest, manifest), ([ours, theirs]) => {
  const base = Buffer.from(MANIFEST);
  const merged = mergePackageJson(base, ours, theirs);
  if (merged && [ours, theirs].every((side) => onlyDependenciesDiffer(base, side)))
    expect(onlyDependenciesDiffer(base, Buffer.from(merged))).toBe(true);
});
