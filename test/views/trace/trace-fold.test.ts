import { expect, test } from 'vitest';
import type { Envelope } from '../../../src/bus/envelope.js';
import { AMENDED } from '../../../src/machines/goal/words.js';
import { TraceFold } from '../../../src/views/trace/trace-fold.js';

type Line = [second: number, type: string, body?: object];

const started = (plan: string) => ({ plan, project: 'PLANTED', branch: 'PLANTED', base: null, head: null });
const listing = (plan: string, ids: string[], more: object = {}) => ({
  plan,
  count: ids.length,
  tasks: ids.map((id, index) => ({ index, id, owner: 'ann', description: 'PLANTED', dependsOn: index > 1 ? [0] : [] })),
  ...more,
});
const task = (index: number, id: string, more: object = {}) => ({
  index,
  task: id,
  owner: 'ann',
  attempts: 1,
  commit: null,
  reason: 'PLANTED',
  ...more,
});
const amendment = { plan: 'g', yields: 'q', amends: 'p', text: 'PLANTED' };

function journalOf(lines: Line[]): Envelope[] {
  return lines.map(([second, type, body], n) => ({
    ...{ v: 1, id: `e${n}`, from: 'leader', to: 'user', type, order: { sender: 's', n } },
    at: new Date((1000 + second) * 1000).toISOString(),
    body: { run: 'r', plan: 'p', ...body },
  }));
}

function fold(journal: Envelope[], team = 'shop') {
  const folding = new TraceFold(team, 'r');
  const spans = journal.flatMap((envelope) => folding.add(envelope));
  const under = (parent: string | undefined, indent: string): string[] =>
    spans
      .filter((span) => span.parent === parent)
      .sort((a, b) => a.from - b.from)
      .flatMap(({ id, name, from, to }) => [
        `${indent}${name} ${from / 1000 - 1000}-${to / 1000 - 1000}`,
        ...under(id, `${indent}  `),
      ]);
  expect(JSON.stringify(spans)).not.toContain('PLANTED');
  return { spans, tree: under(undefined, ''), isAtRest: folding.isAtRest };
}

const WAITS = journalOf([
  [0, 'run.started', started('p')],
  [0, 'run.tasks', listing('p', ['a', 'b', 'c with PLANTED words'])],
  [1, 'run.waiting', { waitsFor: 'baseline', reason: 'PLANTED' }],
  [2, 'run.running'],
  [3, 'task.running', task(0, 'a')],
  [4, 'task.pending', task(0, 'a', { waitsFor: 'provider' })],
  [5, 'task.running', task(0, 'a')],
  [6, 'task.verified', task(0, 'a', { waitsFor: 'review' })],
  [7, 'task.accepted', task(0, 'a')],
  [7, 'task.running', task(1, 'b', { waitsFor: 'leaves' })],
  [7, 'run.tasks', listing('m', ['leaf'], { mission: 'b' })],
  [8, 'task.running', task(0, 'leaf', { plan: 'm' })],
  [9, 'task.accepted', task(0, 'leaf', { plan: 'm' })],
  [10, 'task.accepted', task(1, 'b')],
  [10, 'task.running', task(2, 'c with PLANTED words')],
  [11, 'machine.halted', { member: 'ann', part: 'x', reason: 'PLANTED' }],
  [12, 'machine.halted', { member: 'ann', part: 'x', reason: 'PLANTED' }],
  [13, 'machine.resumed', { member: 'ann', part: 'x' }],
  [14, 'task.accepted', task(2, 'c with PLANTED words')],
  [15, 'run.accepted'],
]);

test('each wait has its cause and its times, and leaves stand under their mission', () => {
  expect(fold(WAITS).tree.map((line) => line.replace(/#\w{8}/, '#'))).toEqual([
    'run 0-15',
    '  wait baseline 1-2',
    '  task a 3-7',
    '    attempt 1 3-7',
    '      wait provider 4-5',
    '      wait review 6-7',
    '  task b 3-10',
    '    wait slot 3-7',
    '    attempt 1 7-10',
    '      task leaf 8-9',
    '        attempt 1 8-9',
    '  task c# 3-14',
    '    wait dependencies 3-7',
    '    wait slot 7-10',
    '    attempt 1 10-14',
    '  wait halt 11-13',
  ]);
});

test('ids depend on the team and the journal alone, and what a crash repeats or delays begins nothing anew', () => {
  const { spans } = fold(WAITS);
  const repeated = fold([...WAITS.slice(0, 9), ...WAITS.slice(4), ...WAITS, { ...WAITS[4], id: 'late' }]);
  expect(repeated).toMatchObject({ spans, isAtRest: true });
  expect(fold(WAITS, 'other').spans[0].traceId).not.toBe(spans[0].traceId);
  expect(fold(WAITS.slice(0, -1))).toMatchObject({ spans: spans.slice(0, -1), isAtRest: false });
});

test('an amendment of a run under way does not end it, unless its launch fails', () => {
  const amending: Line[] = [
    [0, 'run.started', started('p')],
    [1, 'task.running', task(0, 'a')],
    [2, 'goal.planning', amendment],
    [3, 'goal.waiting', { ...amendment, waitsFor: 'approval' }],
    [4, 'goal.launching', amendment],
    [5, 'task.cancelled', task(0, 'a')],
    [5, 'run.cancelled', { reason: AMENDED }],
  ];
  const before = ['  task a 1-5', '    attempt 1 1-5', '  plan amendment 2-3', '  wait approval 3-4'];
  const goingOn: Line[] = [
    [6, 'run.started', started('q')],
    [7, 'task.running', task(0, 'a', { plan: 'q' })],
    [8, 'task.accepted', task(0, 'a', { plan: 'q' })],
    [9, 'run.accepted', { plan: 'q' }],
  ];
  expect(fold(journalOf([...amending, ...goingOn])).tree).toEqual([
    'run 0-9',
    ...before,
    '  task a 7-8',
    '    attempt 1 7-8',
  ]);
  expect(fold(journalOf([...amending, [6, 'goal.failed', amendment]])).tree).toEqual(['run 0-6', ...before]);
});
