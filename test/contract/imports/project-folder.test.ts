import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readContractText } from '../../../src/contract/read.js';
import { scratch } from '../../support/scratch.js';
import { world } from '../../support/world.js';
import { accepted } from '../support.js';

const PLAN = '- [ ] T001 Create src/cart.js\n- [ ] T002 Think it over\n';
const FILES = {
  'package.json': '{}',
  'src/root.js': '',
  '.github/workflows/ci.yml': '',
  'apps/web/package.json': '{}',
};

test.each([
  ['T1 Create src/cart.js', 'apps/web/src/cart.js'],
  ['T1 Update package.json', 'apps/web/package.json'],
  ['T1 Create apps/web/src/cart.js', 'apps/web/src/cart.js'],
  ['T1 Create apps/api/main.js', 'apps/api/main.js'],
  ['T1 Create ../api/main.js', 'apps/api/main.js'],
  ['T1 Update .github/workflows/ci.yml', '.github/workflows/ci.yml'],
  ['T1 Remove old/', 'apps/web/old'],
  ['1. Add the cart\n  - Create src/cart.js\n  - Write to out.json', 'apps/web/src/cart.js'],
])('in a plan under apps/web, %j names %s', async (text, path) => {
  const root = scratch(FILES);
  const reading = await readContractText(`- [ ] ${text}\n`, join(root, 'apps/web/specs/1/tasks.md'), {
    root,
    solo: true,
  });
  const [{ outputs, allowedPaths }] = accepted(reading).contract.tasks;
  expect([...outputs.map(({ file }) => file), ...allowedPaths]).toEqual([path]);
});

test.each([
  ['apps/web', 'tasks.md', 'apps/web/tasks.md', 'apps/web/'],
  ['apps/web', '../../docs/tasks.md', 'docs/tasks.md', 'apps/web/'],
  ['.', 'lib/.kiro/specs/a/tasks.md', 'lib/.kiro/specs/a/tasks.md', 'lib/'],
  ['apps/web', '../../.kiro/specs/a/tasks.md', '.kiro/specs/a/tasks.md', ''],
  ['docs', 'tasks.md', 'docs/tasks.md', ''],
])('started in %s, the plan %s names paths from its project', async (dir, typed, file, folder) => {
  const place = world({ ...FILES, [file]: PLAN });
  expect((await place.troupe('-C', dir, 'plan', typed)).code).toBe(0);
  const { tasks } = parse(readFileSync(join(place.dir, '.task-manifest/task-contract.yaml'), 'utf8'));
  expect(tasks[0].outputs).toEqual([{ file: `${folder}src/cart.js` }]);
  expect(/the project in (\S+),/.exec(tasks[1].description)?.[1] ?? '').toBe(folder);
});
