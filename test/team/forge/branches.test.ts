import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newCiFiles } from '../../../src/team/forge/branches.js';
import { openRepository } from '../../../src/workspace/repository.js';
import { commitAll, git, makeRepository } from '../../support/repository.js';

test("to undo a person's change to CI needs approval, and to keep it or bring the base's does not", async () => {
  const file = '.github/workflows/ci.yml';
  const dir = makeRepository({ [file]: 'old\n' });
  const repository = await openRepository(dir);
  const base = git(dir, 'rev-parse', 'HEAD');
  const commit = (parent: string, path: string, text: string) => {
    git(dir, 'checkout', '-q', parent);
    writeFileSync(join(dir, path), text);
    commitAll(dir);
    return git(dir, 'rev-parse', 'HEAD');
  };
  const pushed = commit(base, file, 'safer\n');
  expect((await newCiFiles(repository, commit(pushed, file, 'old\n'), base, pushed))?.paths).toEqual([file]);
  expect(await newCiFiles(repository, commit(pushed, 'a.txt', 'a\n'), base, pushed)).toBeUndefined();

  const branch = commit(base, 'a.txt', 'a\n');
  git(dir, 'merge', '-q', '--no-edit', pushed);
  expect(await newCiFiles(repository, git(dir, 'rev-parse', 'HEAD'), pushed, branch)).toBeUndefined();
});
