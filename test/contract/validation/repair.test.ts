import { expect, test } from 'vitest';
import { readContractText } from '../../../src/contract/read.js';
import { repairCycles } from '../../../src/contract/validation/repair.js';
import { dependenciesIn, task } from '../support.js';

const TANGLED = `# keep me
tasks:
  - { id: base, goal: x, outputs: base, timeout: 5m }
  - id: 007
    goal: x
    outputs: a
    dependencies: [base, 1.10]
  - id: 1.10
    goal: x
    outputs: b
    depends_on: 007
`;
const graphOf = async (text) => dependenciesIn(await readContractText(text, 'plan.yaml'));

test('a cycle becomes a chain, and the rest stays as it was written', async () => {
  const repaired = repairCycles(TANGLED);
  expect(await graphOf(repaired)).toEqual({ base: [], '007': ['base'], '1.10': ['007'] });
  expect(repaired).toContain('# keep me');
  expect(repairCycles(repaired)).toBe(repaired);
});

test('a task that shares a list through an alias keeps it', async () => {
  const text = `${TANGLED.replace('[base, 1.10]', '&both [base, 1.10]')}  - { id: c, goal: x, outputs: c, depends_on: *both }\n`;
  expect(await graphOf(repairCycles(text))).toMatchObject({ '007': ['base'], c: ['1.10', 'base'] });
});

test('JSON stays JSON', () => {
  const text = JSON.stringify({ tasks: [task('a', { depends_on: ['b'] }), task('b', { depends_on: ['a'] })] });
  expect(JSON.parse(repairCycles(text)).tasks.map((one) => one.depends_on)).toEqual([[], ['a']]);
});
