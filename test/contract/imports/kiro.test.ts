import { expect, test } from 'vitest';
import { readContractText } from '../../../src/contract/read.js';
import { accepted, codes, dependenciesIn, errorsOf } from '../support.js';

const PLAN = `# Implementation Plan: Recipes

- [ ] 1. Store recipes
  - [x] 1.1 Pick a format
  - [-] 1.2 Write the store
    - Create \`src/store.ts\`
    - Read \`data/seed.json\`
    - _Requirements: 2.1, 2.2_
  - [ ]* 1.10 Test the store

- [ ] 2. Checkpoint - Ensure all tests pass

- [x] 3. Search
- [ ] 3.1 Index titles
- [ ] 3.2 (P) Index tags
  - _Depends: 1.2_
`;
const read = (text) => readContractText(text, 'tasks.md');

test('tasks run as listed, a parent after its steps, and (P) beside the step before', async () => {
  expect(dependenciesIn(await read(PLAN))).toEqual({
    1: ['1.10', '1.2'],
    1.2: [],
    '1.10': ['1.2'],
    2: ['1'],
    3.1: ['2'],
    3.2: ['1.2', '2'],
  });
});

test('steps stay with one owner, and keep their details', async () => {
  const { contract, imported } = accepted(await read(PLAN));
  expect(contract.tasks).toMatchObject([
    { owner: 'store-recipes', kind: 'mission', allowEmpty: true },
    {
      owner: 'store-recipes',
      outputs: [{ file: 'src/store.ts' }],
      description: expect.stringContaining('- Read `data/seed.json`'),
    },
    { owner: 'store-recipes', kind: 'mission', allowEmpty: false },
    { owner: 'checkpoint', allowEmpty: true },
    { owner: 'search' },
    { owner: 'search' },
  ]);
  expect(imported.summary).toContain('1 optional task');
});

test('a line from a word processor is read like any other', async () => {
  const pasted = PLAN.replace(/.*Checkpoint.*/, (line) => line.replace(' - ', ' – ').replaceAll(' ', '\u00a0'));
  const owners = async (text) => accepted(await read(text)).contract.tasks.map(({ id, owner }) => [id, owner]);
  expect(await owners(pasted)).toEqual(await owners(PLAN));
});

test('waves replace the listed order', async () => {
  const waves =
    '```json\n{ "waves": [{ "tasks": ["1.2", 1.10] }, { "tasks": ["3.2"] }, { "tasks": ["3.1", "9"] }] }\n```';
  const reading = await read(`${PLAN}\n${waves}`);
  expect(dependenciesIn(reading)).toMatchObject({ '1.10': [], 2: ['1.10', '1.2'], 3.1: ['2', '3.2'] });
  expect(codes(reading.warnings)).toEqual(['unknown-dependency']);
});

test('a heading may stand for the parent', async () => {
  const { contract } = accepted(await read('## 1. Data layer\n\n- [ ] 1.1 One\n- [ ] 1.2* (P) Two\n'));
  expect(contract.tasks).toMatchObject(
    ['One', 'Two'].map((description) => ({ description, owner: 'data-layer', dependsOn: [] })),
  );
});

test.each(['- [ ] Index authors', '- 3.3 Index authors'])('%s is named', async (line) => {
  expect(errorsOf(await read(PLAN + line))).toMatchObject([{ code: 'unreadable-task', line: 17 }]);
});

test('a long plan keeps its line numbers, and a long fence stays a fence', async () => {
  const list = (from) => Array.from({ length: 300 }, (_, i) => `- [ ] ${from + i}. Do one more thing\n`).join('');
  const text = `${list(1)}\`\`\`\n${list(1000)}\`\`\`\n${list(301)}`;
  expect(accepted(await read(text)).contract.tasks).toHaveLength(600);
  expect(errorsOf(await read(`${text}- [ ] No number`))).toMatchObject([{ line: 903 }]);
});

test('a line of endless nesting is refused by name, and one of endless brackets is read', async () => {
  const [nested] = errorsOf(await read(`${PLAN}${'- '.repeat(8000)}x\n`));
  expect(nested).toMatchObject({ code: 'too-large', line: PLAN.split('\n').length });
  accepted(await read(`${PLAN}\nSee ${'[ ]'.repeat(20_000)}\n`));
});
