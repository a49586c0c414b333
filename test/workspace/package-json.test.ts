import { expect, test } from 'vitest';
import { isLockfile } from '../../src/workspace/lockfiles.js';
import { mergePackageJson, onlyDependenciesDiffer } from '../../src/workspace/package-json.js';

const json = (value: unknown) => Buffer.from(JSON.stringify(value));

test('only a change to the dependency lists counts as one', () => {
  const before = { name: 'a', scripts: { test: 'x' }, exports: { import: 'a', default: 'b' } };
  const added = JSON.stringify({ devDependencies: { b: '1' }, ...before }, null, '\t');
  expect(onlyDependenciesDiffer(json(before), Buffer.from(`\ufeff${added.replaceAll('\n', '\r\n')}`))).toBe(true);
  const others = [{ ...before, scripts: { test: 'true' } }, { ...before, exports: { default: 'b', import: 'a' } }, []];
  for (const after of [...others.map(json), Buffer.from('{'), undefined]) {
    expect(onlyDependenciesDiffer(json(before), after)).toBe(false);
  }
  expect(onlyDependenciesDiffer(undefined, undefined)).toBe(false);
});

test.for([
  [undefined, { b: '1' }, { a: '1' }, { a: '1', b: '1' }],
  [{ a: '1' }, undefined, { a: '1', b: '1' }, { b: '1' }],
  [
    { a: '1', b: '1' },
    { a: '2', b: '1' },
    { a: '1', b: '2' },
    { a: '2', b: '2' },
  ],
  [{ a: '1' }, { a: '2' }, {}, undefined],
])('dependencies %j, changed to %j and to %j, merge to %j', (lists) => {
  const [base, ours, theirs, merged] = lists.map((dependencies) => json({ dependencies }));
  expect(mergePackageJson(base, ours, theirs)).toBe(lists[3] && String(merged));
});

test('a lockfile is known by its name, in any folder', () => {
  expect(['uv.lock', 'a/package-lock.json', 'my-yarn.lock', 'yarn.lock/x'].map(isLockfile)).toEqual([
    true,
    true,
    false,
    false,
  ]);
});
