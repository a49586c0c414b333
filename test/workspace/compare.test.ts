import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { factsOf, submoduleMove } from '../../src/views/file-facts.js';
import { openRepository } from '../../src/workspace/repository.js';
import { commitAll, git } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import { world } from '../support/world.js';

const lines = (...own: string[]) => `${own.join('\n-\n-\n-\n-\n')}\n`;

test('joins changes without what came between, and keeps apart those that cannot be told from it', async () => {
  const { dir } = world({ apart: lines('a', 'b', 'c'), same: 'first\n' });
  const commit = (files: Record<string, string>) => {
    const from = git(dir, 'rev-parse', 'HEAD');
    writeFiles(dir, files);
    commitAll(dir);
    return { from, to: git(dir, 'rev-parse', 'HEAD') };
  };
  const first = commit({ apart: lines('mine', 'b', 'c'), same: 'mine\n', once: 'mine\n' });
  commit({ apart: lines('mine', 'theirs', 'c'), same: 'theirs\n', other: 'theirs\n' });
  const second = commit({ apart: lines('mine', 'theirs', 'again') });
  const spans = await (await openRepository(dir)).join([first, second]);
  expect(spans.map(({ from, to }) => git(dir, 'diff', from, to).match(/^[-+]\w+$/gm))).toEqual([
    ['-first', '+mine'],
    ['-a', '+mine', '-c', '+again', '+mine'],
  ]);
});

test('names a submodule, and tells apart names that are not UTF-8', async () => {
  const { dir } = world();
  const [id, blob] = [git(dir, 'rev-parse', 'HEAD'), git(dir, 'rev-parse', 'HEAD:README.md')];
  const input = [`160000 ${id}\tlib`, `100644 ${blob}\t\xe8`, `100644 ${blob}\t\xe9`].join('\n');
  execFileSync('git', ['update-index', '--index-info'], { cwd: dir, input: Buffer.from(input, 'latin1') });
  const files = await (await openRepository(dir)).compare({ from: id, to: git(dir, 'write-tree') });
  expect(files.map((file) => [file.path, factsOf(file), submoduleMove(file)])).toEqual([
    ['lib', ['new', 'submodule'], `The submodule is at ${id}.`],
    ['\udce8', ['new'], undefined],
    ['\udce9', ['new'], undefined],
  ]);
});
