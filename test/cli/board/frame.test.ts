import fc from 'fast-check';
import stringWidth from 'fast-string-width';
import { expect, test } from 'vitest';
import { frame } from '../../../src/cli/board/frame.js';

const at = '2026-03-02T09:00:00.000Z';
const now = Date.parse(at) + 75_000;
const task = (id, state, more = {}) => ({
  plan: 'p',
  id,
  owner: 'ann',
  dependsOn: [],
  failures: [],
  state,
  since: at,
  ...more,
});

function board(tasks, window, { text = 'Hello.', questions = [], activity = [], ...more } = {}) {
  const view = {
    run: 'r1',
    project: 'shop',
    state: 'running',
    startedAt: at,
    tasks,
    leaves: {},
    spending: [],
    ...more,
  };
  const members = tasks.map(({ id, state }) => ({ name: id, status: state === 'running' ? 'awake' : 'asleep' }));
  const messages = [{ from: 'user', to: 'member.ann', type: 'message', at, body: { text } }];
  return frame({ runs: [view], members, messages, questions, activity }, view, { hasColors: false, ...window }, now);
}

test('of 1,000 tasks, those that need a person come first and the rest are counted', () => {
  const tasks = Array.from({ length: 997 }, (_, n) => task(`t${n}`, n < 600 ? 'accepted' : 'pending'));
  tasks.push(
    task('build', 'running', { startedAt: at, attempts: 2 }),
    task('lint', 'failed', { startedAt: at, reason: 'npm test exited with 1.' }),
    task('migrate', 'waiting', { reason: 'Check the backup.' }),
  );
  const spending = [{ usage: { inputTokens: 12_000, outputTokens: 300, usd: 0.42 } }];
  expect(board(tasks, { columns: 79, rows: 9 }, { spending }).join('\n')).toMatchInlineSnapshot(`
    "shop  1m 15s  12,300 tokens, $0.42  run r1
    ███████████░░░░░░░░ 600/1000 accepted, 1 waiting, 1 failed, 1 running, 397 pen…
    migrate  ann  waiting  1m 15s  Check the backup.
    lint     ann  failed       0s  npm test exited with 1.
    build    ann  running  1m 15s  Attempt 2.
    t600     ann  pending          It waits for a slot.
    and 396 pending, 600 accepted
    1 awake: build  999 asleep: t0, t1, t2, t3, t4, t5, …
    user -> ann message Hello."
  `);
});

test("a member's question is shown, and the tasks of a run that waits do not blame a slot", () => {
  const more = { state: 'waiting', questions: [{ asker: 'ann', text: 'Which currency?' }] };
  const shown = board([task('a', 'pending')], { columns: 79, rows: 9 }, more).join('\n');
  expect(shown).toContain('ann asks: Which currency?');
  expect(shown).toContain('It waits for the run to go on.');
});

test("a mission's leaves stand under it, and a cost that was not reported is unknown", () => {
  const leaves = { m: [task('a', 'failed', { plan: 'm' }), task('b', 'pending', { plan: 'm', dependsOn: ['a'] })] };
  for (const leaf of leaves.m) leaf.mission = 'api';
  const tasks = [task('api', 'running', { startedAt: at, waitsFor: 'leaves' }), task('docs', 'pending')];
  const spending = [{ usage: { inputTokens: 5, outputTokens: 0, usd: null } }];
  expect(board(tasks, { columns: 79, rows: 23 }, { leaves, spending }).join('\n')).toMatchInlineSnapshot(`
    "shop  1m 15s  5 tokens, cost unknown  run r1
    ░░░░░░░░░░░░░░░░░░░ 0/2 accepted, 1 running, 1 pending

    api   ann  running  1m 15s  Its leaves are at work.
    - a   ann  failed
    - b   ann  pending          It waits for a.
    docs  ann  pending          It waits for a slot.

    1 awake: api  1 asleep: docs
    user -> ann message Hello."
  `);
});

test('a goal that is being planned has no progress yet', () => {
  const goal = { state: 'planning', text: 'Add refunds' };
  expect(board([], { columns: 79, rows: 23 }, { goal })[1]).toBe('planning Add refunds');
});

test('any text fits any window, and stays text', () => {
  const unit = fc.constantFrom(
    'a',
    ' ',
    '請',
    '👩‍👩‍👧',
    'e\u0301',
    '\n',
    '\r',
    '\t',
    '\x1b[2J',
    '\x1b]0;x\x07',
    '\u202e',
  );
  const text = fc.string({ unit, maxLength: 60, size: 'max' });
  const window = fc.record({ columns: fc.integer({ min: 0, max: 130 }), rows: fc.integer({ min: 0, max: 24 }) });
  fc.assert(
    fc.property(fc.array(text, { maxLength: 5 }), text, window, (ids, text, window) => {
      const tasks = ids.map((id) => task(id, 'waiting', { owner: text, reason: text }));
      const lines = board(tasks, window, { text, project: text, reason: text });
      expect(lines.length).toBeLessThanOrEqual(window.rows);
      for (const line of lines) {
        expect(stringWidth(line)).toBeLessThanOrEqual(window.columns);
        expect(line).not.toMatch(/[\p{Cc}\u202e]/u);
      }
    }),
    { seed: 6, numRuns: 60 },
  );
});

test("a task's line says what was last done for it, and the planner has a line of its own", () => {
  const did = (task, role, doing, at = '1') => ({ run: 'r1', plan: 'p', task, member: 'ann', role, doing, at });
  const activity = [
    did('a', 'leaf', { kind: 'edits', path: 'src/a.ts' }),
    did('b', 'reviewer', { kind: 'runs', command: 'npm test' }),
    did('c', 'member', { kind: 'says', text: 'In cents.' }, '2'),
    did('c', 'leaf', { kind: 'uses', tool: 'ask' }),
    did(undefined, 'planner', { kind: 'reads', path: 'README.md' }),
    { ...did('a', 'leaf', { kind: 'uses', tool: 'report' }, '3'), run: 'r2', plan: 'q' },
  ];
  const tasks = ['a', 'b', 'c'].map((id) => task(id, 'running'));
  expect(board(tasks, { columns: 79, rows: 9 }, { activity }).slice(2, 6)).toEqual([
    'planner reads README.md',
    'a  ann  running  edits src/a.ts',
    'b  ann  running  reviewer runs npm test',
    'c  ann  running  ann says: In cents.',
  ]);
});
