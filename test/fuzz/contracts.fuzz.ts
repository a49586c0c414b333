import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { dollars, durationMs, tokenCount } from '../../src/contract/amounts.js';
import { renderDiagnostic } from '../../src/contract/diagnostic.js';
import { matchesAny } from '../../src/contract/paths/boundary.js';
import { globsMeet } from '../../src/contract/paths/glob.js';
import { normaliseGlob, normalisePath } from '../../src/contract/paths/normalise.js';
import { readContractText } from '../../src/contract/read.js';
import { checkReport } from '../../src/contract/report.js';
import { parseBudget } from '../../src/contract/settings.js';
import { repairCycles } from '../../src/contract/validation/repair.js';
import { fuzz, mutated, orRefusal } from './fuzz.js';

const EXAMPLE = readFileSync('examples/invoices/contract.yaml', 'utf8');
const CYCLE = `x-common: &common { timeout: 90s, retries: 2 }
budget: { tokens: 500k, usd: 5 }
members: [{ name: api, paths: ["src/{a,b}/**"] }]
tasks:
  - { <<: *common, id: a, goal: A, depends_on: [b], outputs: [src/a/x.ts], allowed_paths: ["test/*.ts"] }
  - id: b
    description: |
      B
    depends_on: [a]
    allowed_paths: ["test/[a-z]*"]
    verification: [{ test_passes: npm test }, { manual: Look }]
`;
const item = (id: number, more = {}) => ({ id, title: `Part ${id}`, status: 'pending', dependencies: [], ...more });
const link = { issue_id: 'x-2', depends_on_id: 'x-1', type: 'blocks' };
const PLANS = {
  'Spec Kit': [
    'tasks.md',
    '# Tasks: A\n\n## Phase 1: Setup\n\n- [x] T001 Start\n- [ ] T002 Create db/schema.sql\n\n## Phase 2: User Story 1 - B (Priority: P1)\n\n- [ ] T003 [P] [US1] Add `src/a.ts` (depends on T002)\n- [ ] T004 [P] [US1] Add src/routes/\n\n## Dependencies\n\n- T004 depends on T002-T003\n',
  ],
  Kiro: [
    'tasks.md',
    '# Implementation Plan\n\n- [ ] 1. Store\n  - [x] 1.1 Pick\n  - [-] 1.2 Write\n    - Create `src/store.ts`\n    - _Requirements: 2.1_\n- [ ]* 2. Test\n- [ ] 3.1 (P) Index\n  - _Depends: 1.2_\n',
  ],
  'Task Master': [
    'tasks.json',
    JSON.stringify({
      master: { tasks: [item(1, { subtasks: [item(1), item(2)] }), item(2, { dependencies: [1, '1.2'] })] },
    }),
  ],
  beads: [
    'issues.jsonl',
    [item(1, { id: 'x-1' }), item(2, { id: 'x-2', dependencies: [link] }), item(3, { id: 'x-1.1' })]
      .map((issue) => JSON.stringify({ ...issue, status: 'open' }))
      .join('\n'),
  ],
};

async function read(text: string, file: string) {
  const reading = await readContractText(text, file, { solo: true });
  expect(checkReport(reading).ok).toBe(reading.ok);
  if (reading.ok) return reading;
  expect(reading.errors).not.toEqual([]);
  for (const error of reading.errors) {
    expect(Math.min(error.line, error.column)).toBeGreaterThan(0);
    expect(renderDiagnostic(error, 'error')).not.toMatch(/[^\P{Cc}\n\t]/u);
  }
}

fuzz('contracts in YAML', mutated(EXAMPLE, CYCLE), async (text) => {
  await read(text, 'contract.yaml');
  await orRefusal(() => repairCycles(text));
});

fuzz('contracts in JSON', mutated(JSON.stringify(parse(EXAMPLE))), (text) => read(text, 'contract.json'));

for (const [kind, [file, sample]] of Object.entries(PLANS)) {
  fuzz(`plans of ${kind}`, mutated(sample), async (text) => {
    const reading = await read(text, file);
    if (!reading?.imported) return;
    const again = await read(reading.imported.yaml, 'contract.yaml');
    expect(again?.contract.tasks.map(({ id }) => id)).toEqual(reading.contract.tasks.map(({ id }) => id));
  });
}

fuzz(
  'durations and budgets',
  mutated('1h 30m', '90 seconds', '1.5m tokens', '500,000', '$2.50', '5usd'),
  async (text) => {
    const budget = await orRefusal(() => parseBudget(text));
    for (const amount of [tokenCount(text), dollars(text), ...Object.values(budget ?? {})])
      expect(amount === undefined || (amount > 0 && Number.isFinite(amount))).toBe(true);
    expect(durationMs(text) ?? 1).toSatisfy((ms) => ms >= 1 && ms < 2 ** 31);
  },
);

const glob = mutated('src/**/*.ts', 'src/{a,b}/*', 'app/[id]/(x)/*.ts', 'src/+(a|b)/x.ts', 'src', '**/x.?s');
const path = mutated('src/a/x.ts', 'app/[id]/(x)/x.ts');

fuzz('paths and globs', fc.tuple(glob, glob, path), ([first, second, typed]) => {
  const [a, b, file] = [normaliseGlob(first), normaliseGlob(second), normalisePath(typed)];
  if (!('path' in a && 'path' in b && 'path' in file)) return;
  expect(`/${file.path}/`).not.toMatch(/\/(\.\.?|\.git|)\//i);
  const [inA, inB] = [matchesAny([a.path], file.path), matchesAny([b.path], file.path)];
  const meet = globsMeet(a.path.normalize(), b.path.normalize());
  if (inA && inB) expect(meet).toBe(true);
});
