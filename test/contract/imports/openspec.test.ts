import { expect, test } from 'vitest';
import { readContractText } from '../../../src/contract/read.js';
import { accepted, dependenciesIn } from '../support.js';

const PLAN = `# Tasks

## 1. Storage

- [x] 1.1 Pick a format
- [ ] 1.2 Create src/shelf.js

## 2. Lending

- [ ] 2.1 Lend a book, as proposal.md says
`;

test("an OpenSpec plan is named so, and runs as listed under its groups' owners", async () => {
  const reading = accepted(await readContractText(PLAN, 'tasks.md'));
  expect(reading.imported).toMatchObject({
    kind: 'openspec',
    summary: expect.stringMatching(/from OpenSpec.*in turn/),
  });
  expect(dependenciesIn(reading)).toEqual({ 1.2: [], 2.1: ['1.2'] });
  expect(reading.contract.tasks.map(({ owner }) => owner)).toEqual(['storage', 'lending']);
});

test.each([
  ['openspec/changes/lend/tasks.md', '- [ ] 1. One\n- [ ] 2. Two\n', 'openspec'],
  ['.kiro/specs/lend/tasks.md', PLAN, 'kiro'],
  ['tasks.md', `${PLAN}  - _Requirements: 1.1_\n`, 'kiro'],
])("its folder or Kiro's marks tell the two apart: %s", async (file, text, kind) => {
  expect(accepted(await readContractText(text, file)).imported.kind).toBe(kind);
});
