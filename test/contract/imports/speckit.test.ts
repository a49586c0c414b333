import { expect, test } from 'vitest';
import { readContractText } from '../../../src/contract/read.js';
import { accepted, codes, dependenciesIn, errorsOf } from '../support.js';

const PLAN = `# Tasks: Lending library

## Phase 1: Setup

- [x] T001 Start the repository
- [ ] T002 Create the schema in db/schema.sql with Node.js

## Phase 2: User Story 1 - Borrow (Priority: P1)

### Tests

- [ ] T003 [P] [US1] Test POST /loans in test/loans.test.ts

### Code

- [ ] T004 [P] [US1] Add a loan in \`src/loan.ts\` per docs/rules.md
- [ ] T005 [P] [US1] Add routes
      under src/routes/ (depends on T001)

## Phase 3: User Story 2 - Return (Priority: P2)

- [ ] T006 [P] [US2] Remove src/old.ts
- [ ] T007 [P] [US2] Add returns to src/loan.ts

## Phase 4: Polish

- [ ] T008 [P] Update README.md
- [ ] T009 [P] Run \`./scripts/lint.sh\`

## Dependencies

- T008 (the manual) blocks T009
- T003-T005 can run in parallel
`;
const read = (text) => readContractText(text, 'tasks.md');

test('phases run in turn, stories side by side, and tasks on one file in order', async () => {
  const ends = ['T004', 'T005', 'T006', 'T007'];
  expect(dependenciesIn(await read(PLAN))).toEqual({
    T002: [],
    T003: ['T002'],
    T004: ['T003'],
    T005: ['T003'],
    T006: ['T002'],
    T007: ['T002', 'T004'],
    T008: ends,
    T009: [...ends, 'T008'],
  });
});

test('tasks get owners and boundaries from their text', async () => {
  const { contract, warnings, imported } = accepted(await read(PLAN));
  expect(
    contract.tasks.map((t) =>
      [t.owner, t.kind, ...t.outputs.map(({ file }) => file), ...t.allowedPaths.map((p) => `+${p}`)].join(' '),
    ),
  ).toEqual([
    'setup pack db/schema.sql',
    'us1 pack test/loans.test.ts',
    'us1 pack src/loan.ts',
    'us1 pack +src/routes',
    'us2 pack +src/old.ts',
    'us2 pack src/loan.ts',
    'polish pack README.md',
    'polish mission',
  ]);
  expect(contract.tasks.at(-1)).toMatchObject({ allowEmpty: true, sideEffect: false });
  expect(warnings).toMatchObject([{ code: 'duplicate-output', line: 23 }]);
  expect(imported.summary).toContain('Left out: 1 finished task, and 1 dependency on finished work.');
  expect(accepted(await readContractText(imported.yaml, 'contract.yaml')).contract).toEqual(contract);
});

test.each([
  ['CRLF and a byte-order mark', `\ufeff${PLAN.replaceAll('\n', '\r\n')}`],
  ['other bullets', PLAN.replaceAll('- [', '* [')],
  ['an upper-case X', PLAN.replace('[x]', '[X]')],
  ['bold ids', PLAN.replace(/\] (T\d+)/g, '] **$1**')],
  ['boxes typed in haste', PLAN.replace('- [ ] T003', '-[] T003')],
  ['no-break spaces', PLAN.replaceAll(' ', '\u00a0')],
  ['notes above', `Agreed on Monday.\n\n${PLAN}`],
  ['tasks in a fence or a comment', `${PLAN}\n\`\`\`\n- [ ] T050 No\n\`\`\`\n\n<!--\n- [ ] T051 No\n-->\n`],
])('%s change nothing', async (_, text) => {
  expect(accepted(await read(text)).contract).toEqual(accepted(await read(PLAN)).contract);
});

test.each(['- [ ] TXXX Tidy up', '- [ ] Tidy up', '- T020 Tidy up', '- [todo] T020 Tidy up', '- [ ] T020'])(
  '%s is named',
  async (line) => {
    const reading = await read(PLAN.replace('- [ ] T008', `${line}\n- [ ] T008`));
    expect(errorsOf(reading)).toMatchObject([{ code: 'unreadable-task', line: 27 }]);
  },
);

test.each([
  ['- T009 needs T077', 'unknown-dependency'],
  ['- T077 needs T009', 'unknown-dependency'],
  ['- T003 goes hand in hand with T006', 'unread-dependency'],
  ['- [ ] Someone has read this', 'not-imported'],
  ['- T002 depends on T003', 'reordered'],
])('%s gets a warning', async (line, code) => {
  expect(codes(accepted(await read(PLAN + line)).warnings)).toContain(code);
});

test('named dependencies win over the layout, unless they form a cycle themselves', async () => {
  expect(dependenciesIn(await read(`${PLAN}- T002 depends on T003`))).toMatchObject({ T002: ['T003'], T003: [] });
  expect(dependenciesIn(await read(`${PLAN}- **User Story 2**: depends on US1`)).T006).toContain('T005');
  expect(codes(errorsOf(await read(`${PLAN}- T009 before T008`)))).toEqual(['cycle']);
});

test.each([
  ['Write `README.md` (`tool/README.md`)', ['tool/README.md']],
  ['Write tool/README.md, so that the README.md tells how to start', ['tool/README.md']],
  ['Create src/a.ts (at packages/core/src/a.ts)', ['packages/core/src/a.ts']],
  ['Create a `Dockerfile` in `backend/`', ['backend/Dockerfile']],
  ['Create package.json in apps/web', ['apps/web/package.json']],
  ['Update `README.md` and `docs/README.md`.', ['README.md', 'docs/README.md']],
  ['Update ./README.md', ['README.md']],
])('a file that is named in two parts or twice is one output: %s', async (text, files) => {
  const { contract } = accepted(await readContractText(`- [ ] T001 ${text}\n`, 'tasks.md', { solo: true }));
  expect(contract.tasks[0].outputs.map(({ file }) => file)).toEqual(files);
});
