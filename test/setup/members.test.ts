import { expect, test } from 'vitest';
import { holderOf } from '../../src/contract/paths/holders.js';
import { importGraph } from '../../src/setup/members/imports.js';
import { proposeMembers } from '../../src/setup/members/propose.js';
import { ProjectFiles } from '../../src/setup/project-files.js';
import { scratch } from '../support/scratch.js';

/** Each file, with the member that should own it and its text. */
type Layout = Record<string, [owner: string | undefined, text?: string]>;

test.each<[string, Layout, string?]>([
  [
    'a flat src',
    {
      'src/index.js': ['core', "export * from './cart.js'; export * from './account.js'; export * from './price.js';"],
      'src/cart.js': ['cart', "import './price.js'; import './log.js';"],
      'src/price.js': ['cart'],
      'src/account.ts': ['account', "import './session.js'; require('./log');"],
      'src/session.ts': ['account'],
      'src/log.js': ['core'],
      'test/price.test.js': ['cart'],
      'test/login.test.js': ['account', "import '../src/session.js';"],
      'test/all.test.js': ['core', "import '../src/index.js';"],
      'README.md': ['core'],
      '.github/workflows/test.yml': [undefined],
    },
  ],
  [
    'a Python package',
    {
      'src/shop/__init__.py': ['core', 'from . import cart, pay'],
      'src/shop/cart.py': ['cart', 'from ._price import total'],
      'src/shop/_price.py': ['cart'],
      'src/shop/pay.py': ['pay', 'from shop import (\n  bank,\n)'],
      'src/shop/bank.py': ['pay'],
      'tests/test_cart.py': ['cart'],
      'tests/test_refund.py': ['pay', 'import shop.bank'],
      'tests/conftest.py': ['core', 'import shop.bank'],
      'docs/pay.rst': ['pay'],
      'docs/index.rst': ['docs'],
      'README.rst': ['docs'],
    },
  ],
  [
    'a crate',
    {
      'src/lib.rs': ['core'],
      'src/parse.rs': ['parse', 'use crate::{token::Token};'],
      'src/token.rs': ['parse'],
      'src/print.rs': ['print', '#[cfg(test)]'],
      'tests/parse.rs': ['parse'],
    },
  ],
  [
    'Java',
    {
      'src/main/java/com/example/Cart.java': ['Cart', 'Price price;'],
      'src/main/java/com/example/Price.java': ['Cart'],
      'src/main/java/com/example/pay/Bank.java': ['pay'],
      'src/test/java/com/example/CartTest.java': ['Cart'],
      'src/test/java/com/example/pay/RefundTest.java': ['pay'],
    },
  ],
  [
    'Go packages',
    {
      'a.go': ['core'],
      'db_test.go': ['core'],
      'cmd/run/main.go': ['run'],
      'db/db.go': ['db'],
      'db/db_test.go': ['db'],
    },
  ],
  [
    'packages, one with a reserved name',
    {
      'packages/a/src/i.js': ['a'],
      'packages/a/README.md': ['a'],
      'packages/user/i.js': ['packages-user-code'],
      'test/a/x.js': ['a'],
    },
  ],
  ['one file', { 'index.js': ['core'], 'test.js': ['core'], 'readme.md': ['core'] }],
  [
    'a subfolder',
    { 'apps/web/src/a.js': ['core'], 'apps/web/README.md': ['core'], 'apps/api/b.js': [undefined] },
    'apps/web',
  ],
])('members follow the imports of %s', (_, layout, top = '.') => {
  const paths = Object.keys(layout).sort();
  const root = scratch(Object.fromEntries(paths.map((path) => [path, layout[path][1] ?? ''])));
  const members = proposeMembers(new ProjectFiles(root, paths), top);
  expect(Object.fromEntries(paths.map((path) => [path, holderOf(members, path)]))).toEqual(
    Object.fromEntries(paths.map((path) => [path, layout[path][0]])),
  );
});

test("an import of the project's own folder means its index", () => {
  const texts = { 'index.js': '', 'cli.js': "require('./')", 'test/parse.js': "require('..')" };
  const paths = Object.keys(texts);
  const graph = importGraph(new ProjectFiles(scratch(texts), paths), paths, paths);
  expect([graph.get('cli.js'), graph.get('test/parse.js')]).toEqual([['index.js'], ['index.js']]);
});
