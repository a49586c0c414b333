import { expect, test } from 'vitest';
import { findExport } from '../../../src/evidence/exports/find-export.js';
import { scratch } from '../../support/scratch.js';

const neighbours = {
  'tsconfig.json': '{ "compilerOptions": { "lib": ["es5"] } }',
  'p/real.js': 'export function Add() {}',
  'p/common.cjs': 'exports.Add = () => {}',
  'p/real.py': 'def Add(): pass',
};

function ask(extension, source, name = 'Add', signature?) {
  const file = `p/m.${extension}`;
  return findExport({ root: scratch({ ...neighbours, [file]: source }), file, name, signature, others: [] });
}

test.each([
  ['js', '\nexport function Add() {}'],
  ['mjs', '\nconst a = 1;\nexport { a as Add }'],
  ['js', "\nexport * from './real.js'"],
  ['jsx', '\nexport const Add = () => <b />'],
  ['js', "import make from 'not-installed';\nexport const Add = make()"],
  ['cjs', '\nexports.Add = () => {}'],
  ['cjs', '\nfunction Add() {}\nmodule.exports = Add; module.exports.Add = Add'],
  ['js', '\nmodule.exports.Add = function () {}'],
  ['js', '\nfunction Add() {}\nmodule.exports = { Add }'],
  ['cjs', '\nmodule.exports = { Add() {} }'],
  ['cjs', "const { Add } = require('./common.cjs');\nmodule.exports = { Add }"],
  ['py', '\ufeff# note\r\ndef Add(a):\r\n    return a\r\n'],
  ['py', '@cache\nasync def Add(): pass'],
  ['py', '\nclass Add: pass'],
  ['py', '\nother, Add = 1, 2'],
  ['py', 'try:\n    Add: int = 1\nexcept E:\n    pass\n'],
  ['py', "__all__ = ['x']\nAdd = 1\n__all__ += ['Add']"],
  ['py', '\nfrom .real import (\n  Add,  # note\n)'],
  ['py', '\nfrom p.real import *'],
  ['go', 'package p\nfunc Add[T any](a T) {}'],
  ['go', 'package p\ntype Add struct{}'],
  ['go', 'package p; const (\n  a, Add = 1, 2\n)'],
])('finds the export in %s: %j', (extension, source) => {
  expect(ask(extension, source)).toEqual({ line: 2, found: expect.stringMatching(/\S/) });
});

test.each([
  ['js', '// export function Add() {}\nexport const s = "exports.Add = 1"'],
  ['js', 'function Add() {}'],
  ['js', 'export { Add }'],
  ['js', "export { Add } from './gone.js'"],
  ['js', '/** @typedef {number} Add */\nexport {}'],
  ['js', 'export function Add() {'],
  ['cjs', 'module.exports = { Add }'],
  ['cjs', 'module.exports = { Add: gone }'],
  ['cjs', 'exports.Add = Add'],
  ['cjs', 'exports.Add = 1; module.exports = {}'],
  ['cjs', 'exports.Add = undefined'],
  ['cjs', 'function Add() {}\nmodule.exports = { other: Add }'],
  ['py', '"""\ndef Add(): pass\n"""\n# Add = 1\nx = Add'],
  ['py', 'class C:\n    def Add(self): pass\ndef f():\n    Add = 1\n'],
  ['py', 'Add: int'],
  ['py', 'o.Add = 1'],
  ['py', 'Add = 1\ndel Add'],
  ['py', "if __name__ == '__main__':\n    Add = 1\n"],
  ['py', "__all__ = ['other']\ndef Add(): pass"],
  ['py', 'from .gone import Add'],
  ['py', 'from .m import Add'],
  ['go', 'package p\n// func Add() {}\nvar s = `func Add() {}`'],
  ['go', 'package p\nfunc f(Add int) { var Add = 1 }\ntype T struct{ Add int }'],
  ['go', 'package p\nfunc (t T) Add() {}'],
])('finds none in %s: %j', (extension, source) => {
  expect(ask(extension, source).problem).toMatch(/does not (define|export) Add|leaves Add out/);
});

test('Go exports only capitalised names, and methods go by their type', () => {
  expect(ask('go', 'package p\nfunc add() {}', 'add').problem).toContain('capital');
  const source = 'package p\nfunc (s *Set[T]) Add(a T) {}';
  expect(ask('go', source, 'Set.Add').problem).toBeUndefined();
  expect(ask('go', source, 'Add', 'func (s *Set[T]) Add(a T)').problem).toBeUndefined();
  expect(ask('go', source, 'List.Add').problem).toContain('does not define');
});

test('another language does not pass', () => {
  expect(ask('rs', 'pub fn Add() {}').problem).toContain('use test_passes');
});
