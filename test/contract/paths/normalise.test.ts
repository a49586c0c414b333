import { posix } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { normaliseGlob, normalisePath } from '../../../src/contract/paths/normalise.js';
import { seeded } from '../support.js';

test.each([
  ['/etc/passwd', 'absolute'],
  ['C:\\code\\a.ts', 'absolute'],
  ['~/a', 'absolute'],
  ['a/../../b', 'leaves'],
  ['sub/.GIT/config', '.git'],
  ['src/{a,b}.ts', 'wildcard'],
  ['src/', 'folder'],
  ['a\u001bb', 'control'],
])('%j is refused', (text, word) => {
  expect(normalisePath(text)).toEqual({ problem: expect.stringContaining(word) });
});

test('a glob may be a folder or the whole repository, but is never negated', () => {
  expect(['./src/', '.', 'packages/*/'].map(normaliseGlob)).toEqual([
    { path: 'src' },
    { path: '**' },
    { path: 'packages/*/**' },
  ]);
  expect(normaliseGlob('!src')).toHaveProperty('problem');
});

test('a normalised path names the same file, inside the repository, and is stable', () => {
  const piece = fc.constantFrom('a', 'b', '[id]', '.', '..', '/', '/', '\\', '.git', '.github');
  const property = fc.property(fc.array(piece, { maxLength: 9 }), (pieces) => {
    const result = normalisePath(pieces.join(''));
    if ('problem' in result) return;
    expect(`/r/${result.path}`).toBe(posix.resolve('/r', pieces.join('').replaceAll('\\', '/')));
    expect(result.path.split('/')).not.toContain('.git');
    expect(normalisePath(result.path)).toEqual(result);
  });
  fc.assert(property, { ...seeded, numRuns: 1000 });
});
