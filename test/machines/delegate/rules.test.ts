import { expect, test } from 'vitest';
import { afterConsent, due } from '../../../src/machines/delegate/due.js';
import { judgeMove } from '../../../src/machines/delegate/judge.js';
import { moveSchema } from '../../../src/machines/delegate/move.js';
import { afterRound, afterSettling } from '../../../src/machines/delegate/outcomes.js';
import { newProgress, type Progress } from '../../../src/machines/delegate/progress.js';

const facts = { hasChange: true, isReviewed: false, specialists: [], protectedPaths: ['troupe.yaml'], answers: [] };
const change = newProgress('Add a total', { only: false }, []);
const bug = (only = false): Progress => ({
  ...newProgress('Fix src/a.js', { only }, ['src/a.js']),
  reproduction: { command: 'false', state: 'failed' },
});
const job = (more = {}) => ({ name: 'job', goal: 'Done.', steps: 'Do it.', files: ['src/a.js'], ...more });
const judge = (progress: Progress, move: object, more = {}) =>
  judgeMove(progress, moveSchema.parse(move), { ...facts, ...more });

/** Makes a move, and brings its leaves back with these reports. */
function play(progress: Progress, move: object, ...reports: object[]) {
  const judged = judge(progress, move);
  if ('problem' in judged || judged.result.directive.do !== 'dispatch') throw new Error(JSON.stringify(judged));
  const { phase, dispatches } = judged.result.directive;
  const blank = { task_id: '', task_desc: '', result: null, confidence: null, summary: '' };
  return afterRound(
    { ...judged.result.progress, rounds: progress.rounds + 1, pending: { plan: 'p', phase, dispatches } },
    dispatches.map((_, index) => ({
      ...blank,
      status: 'DONE',
      assumptions: [],
      warnings: [],
      remaining: [],
      ...reports[index],
    })),
  );
}

const written = play(change, { phase: 'write', dispatches: [job()] });
const stuck = play(change, { phase: 'write', dispatches: [job()] }, { status: 'BLOCKED' });

test.each<[string, Progress, object]>([
  ['edits only tests', change, { phase: 'test', dispatches: [job()] }],
  ['is protected', change, { phase: 'write', dispatches: [job({ files: ['./troupe.yaml'] })] }],
  ['not one file', change, { phase: 'write', dispatches: [job({ files: ['../a.js'] })] }],
  ['needs the exact edit', change, { phase: 'write', dispatches: [job({ steps: null })] }],
  ['no specialist', change, { phase: 'read', dispatches: [job({ agent: 'nobody' })] }],
  ['nothing is edited', change, { kind: 'question', phase: 'write', dispatches: [job()] }],
  ['comes before', written, { phase: 'read', dispatches: [job()] }],
  ['reviewed once', written, { phase: 'review', dispatches: [job({ targets: ['a', 'b'] })] }],
  ['This was tried', stuck, { phase: 'write', dispatches: [job()] }],
  ['before a later phase', stuck, { phase: 'validate', dispatches: [job()] }],
  ['"job" is open', stuck, { done: 'Done.' }],
  ['needs a `reproduction`', newProgress('Fix the crash', { only: false }, []), { kind: 'change', done: 'Done.' }],
  ['names a pattern', bug(), { phase: 'write', dispatches: [job()] }],
  ['does not want src/b.js', bug(true), { phase: 'write', dispatches: [job({ files: ['src/b.js'] })] }],
])('a move is refused: %s', (problem, progress, move) => {
  expect(judge(progress, move)).toEqual({ problem: expect.stringContaining(problem) });
});

test('it may go back twice for a fault, and is then blocked', () => {
  const validate = { phase: 'validate', dispatches: [job()] };
  const repair = { phase: 'write', dispatches: [job()], fault: 'lint is red' };
  const twice = [validate, repair, validate, repair, validate].reduce(
    (progress, move) => play(progress, move),
    written,
  );
  expect(judge(twice, repair)).toMatchObject({
    result: { directive: { do: 'block', reason: expect.stringContaining('lint is red') } },
  });
});

test('fetching a missing input counts against a gap, and does not close it', () => {
  const fetched = play(stuck, { phase: 'read', dispatches: [job({ gap: 'job' })] });
  expect(fetched.gaps).toMatchObject([{ name: 'job', tries: 1 }]);
  expect(play(fetched, { phase: 'write', dispatches: [job({ context: 'Found.' })] }).gaps).toEqual([]);
});

test('a check that cannot run settles no conflict, and two such block it', () => {
  const dispatches = [job({ name: 'a' }), job({ name: 'b' })];
  let progress = play(
    change,
    { phase: 'read', dispatches },
    { result: 'The port is 80' },
    { result: 'The port is 81' },
  );
  const settle = { check: 'gerp', if_passes: '1-read-a', if_fails: '1-read-b' };
  for (const _ of [1, 2]) {
    expect(due(progress)).toBeUndefined();
    const judged = judge(progress, { settle });
    progress = afterSettling('result' in judged ? judged.result.progress : progress, settle, {
      exitCode: 127,
      output: '',
    });
  }
  expect(due(progress)?.directive).toEqual({
    do: 'block',
    reason: expect.stringContaining('conflict of 1-read-a and 1-read-b'),
  });
});

test('anything but a plain yes declines a widening, for good', () => {
  const widen = { phase: 'write', pattern: 'floor', dispatches: [job({ files: ['src/b.js'] })] };
  const judged = judge(bug(), widen);
  const held = 'result' in judged ? judged.result.progress : bug();
  const { progress } = afterConsent(held, {
    ...facts,
    answers: [{ question: held.held.question, answer: 'yes, but not b' }],
  });
  expect(judge(progress, widen)).toEqual({ problem: 'The person does not want src/b.js changed.' });
});
