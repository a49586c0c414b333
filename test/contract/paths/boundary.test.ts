import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isInside, matchesAny, overlaps } from '../../../src/contract/paths/boundary.js';
import { seeded } from '../support.js';

const allowing = (glob, forbidden = []) => ({ files: [], allowed: [glob], forbidden });

test.each([
  ['src', 'src/a/b.ts', true],
  ['src/', 'src/.env', true],
  ['src', 'src2/a.ts', false],
  ['**', '.github/ci.yml', true],
  ['src/*.ts', 'src/a/b.ts', false],
  ['packages/*/test', 'packages/a/test/b/c.ts', true],
  ['src/{a,b}', 'src/b/c.ts', true],
  ['app/[id]/', 'app/[id]/page.tsx', true],
  ['app/[...slug]/**/*.tsx', 'app/[...slug]/a/page.tsx', true],
  ['app/(shop)/*.tsx', 'app/(shop)/page.tsx', true],
  ['app/(shop)/*.tsx', 'app/shop/page.tsx', false],
  ['**/*.@(ts|js)', 'a/b.js', true],
  ['test/**/*.ts', 'test/a\nb/\nc.ts', true],
  ['caf\u00e9', 'cafe\u0301/a', true],
])('%j against %j is %s', (glob, path, expected) => {
  expect(matchesAny([glob], path)).toBe(expected);
});

test('an output is one exact file, and the forbidden wins', () => {
  const boundary = { files: ['a/[id].ts', 'src/key.ts'], allowed: ['src'], forbidden: ['src/key.ts'] };
  expect(['a/[id].ts', 'a/i.ts', 'src/x.ts', 'src/key.ts'].map((path) => isInside(boundary, path))).toEqual([
    true,
    false,
    true,
    false,
  ]);
});

test.each([
  ['src/a/**', 'src/b/**', false],
  ['src/*.ts', 'docs/*.md', false],
  ['**/*.ts', '**/*.md', false],
  ['src/*.ts', 'src/a/*.ts', false],
  ['src', 'src/a/*.ts', true],
  ['**/*.test.ts', 'src/a', true],
])('%j and %j overlap: %s', (a, b, expected) => {
  expect([overlaps(allowing(a), allowing(b)), overlaps(allowing(b), allowing(a))]).toEqual([expected, expected]);
});

test('a forbidden folder is no overlap', () => {
  expect(overlaps(allowing('src', ['src/ui/**']), allowing('src/ui/*.ts'))).toBe(false);
});

test('boundaries that share a path always overlap', () => {
  const names = ['a', 'ab', 'a.ts', '.b', '[ab]', '(a)'];
  const parts = [
    ...names,
    '*',
    '**',
    '**',
    'a*',
    '*.ts',
    '?',
    '{a,ab}',
    '{a/ab,.b}',
    '@(a|.b)',
    '**.ts',
    '[!a]',
    '*(a)',
  ];
  const joined = (from) =>
    fc.array(fc.constantFrom(...from), { minLength: 1, maxLength: 3 }).map((list) => list.join('/'));
  const few = (from, maxLength) => fc.array(joined(from), { maxLength });
  const boundary = fc.record({ files: few(names, 1), allowed: few(parts, 2), forbidden: few(parts, 1) });
  const deeper = (paths) => paths.flatMap((path) => names.map((name) => `${path}/${name}`));
  const paths = [...names, ...deeper(names), ...deeper(deeper(names))];
  let shared = 0;
  const property = fc.property(boundary, boundary, (a, b) => {
    if (!paths.some((path) => isInside(a, path) && isInside(b, path))) return;
    shared++;
    expect(overlaps(a, b)).toBe(true);
  });
  fc.assert(property, { ...seeded, numRuns: 1500 });
  expect(shared).toBeGreaterThan(100);
});
