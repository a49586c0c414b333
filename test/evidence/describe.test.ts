import { expect, test } from 'vitest';
import { describeEvidence, summariseFailure } from '../../src/evidence/describe.js';

const ok = { tree: 't', passed: true };
const command = { kind: 'command', command: 'npm test', exitCode: 0, durationMs: 1200, output: '', ...ok };

test.each([
  [{ kind: 'file', path: 'a', sha256: 'f'.repeat(64) }, 'a exists (sha256 ffffffffffff)'],
  [{ kind: 'export', path: 'a.ts', line: 3, name: 'add' }, 'a.ts:3 exports add'],
  [{ ...command, flaky: true }, '`npm test` exited with 0 in 1.2s (flaky: it failed once)'],
  [{ ...command, exitCode: 1, on: 'base' }, '`npm test` exited with 1 in 1.2s (on the base, where it must fail)'],
  [{ kind: 'boundary', paths: [] }, 'the change is inside its boundary'],
  [{ kind: 'manual', text: 'Look', who: 'root', when: 'noon' }, 'root approved "Look" at noon'],
  [
    { kind: 'review', agent: 'codex', findings: [{ text: 'A\n\x1b[31mbug' }], passed: false },
    'the reviewer codex rejected the change: A bug',
  ],
  [{ kind: 'result', value: undefined }, 'returned nothing'],
])('describes %j', (item, line) => {
  expect(describeEvidence({ ...ok, ...item })).toBe(line);
});

test('a failure is summarised by its first problem', () => {
  const wrong = {
    kind: 'export',
    path: 'a.ts',
    line: 1,
    name: 'x',
    found: 'x: any',
    tree: 't',
    passed: false,
    problem: 'It differs.',
  };
  expect(summariseFailure([command])).toBeNull();
  expect(summariseFailure([command, wrong, wrong])).toBe('It differs. Found `x: any`. (and 1 more)');
});
