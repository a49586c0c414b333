import { expect, test } from 'vitest';
import { AMENDED } from '../../src/machines/goal/words.js';
import { disputeOver } from '../../src/machines/steering/question.js';
import { matterOfLimit, mattersOf } from '../../src/views/notices.js';
import type { RunView } from '../../src/views/run-view.js';

function viewOf(tasks: object[], more: object = {}): RunView {
  const base = { plan: 'R', dependsOn: [], state: 'waiting' };
  const listed = tasks.map((task, index) => ({ ...base, index, id: `t${index}`, since: `${index}`, ...task }));
  return { run: 'R', plan: 'R', state: 'running', tasks: listed, leaves: {}, spending: [], ...more } as RunView;
}

const answers = (view: RunView) => mattersOf(view).map(({ cause, steps }) => `${cause}: ${steps[0][0]}`);

test('each wait of a task has its command, and tasks that share a cause share a notice', () => {
  const dispute = disputeOver({ path: 'a', from: 'ann', to: 'bob' } as never);
  const view = viewOf([
    { waitsFor: 'loan', waitId: 'w1' },
    { waitsFor: 'repeat', waitId: 'w2', id: '--all; x' },
    { waitsFor: 'provider' },
    { waitsFor: 'provider' },
    { waitsFor: 'handback' },
    { waitsFor: 'answer', reason: dispute },
    { state: 'pending', waitsFor: 'provider' },
  ]);
  expect(answers(view)).toEqual([
    'loan: approve --run R t0 --wait-id w1',
    "repeat: retry --run R --wait-id w2 -- '--all; x'",
    'provider: resume R',
  ]);
});

test('a failure is told at once only if the run goes on, and otherwise with its end', () => {
  const failed = { state: 'failed', reason: 'Bad key.' };
  expect(answers(viewOf([failed, { state: 'running' }]))).toEqual(['retry: retry --run R t0']);
  expect(answers(viewOf([failed, { state: 'pending', dependsOn: ['t0'] }]))).toEqual([]);
  expect(mattersOf(viewOf([failed], { state: 'failed' }))).toMatchObject([{ event: 'ended', detail: 't0: Bad key.' }]);
});

test('a halt, a stuck branch and an amendment are no ending', () => {
  expect(answers(viewOf([], { state: 'failed', halts: ['Damaged.'] }))).toEqual(['halt: resume R']);
  expect(answers(viewOf([], { state: 'waiting', waitsFor: 'branch' }))).toEqual(['branch: resume R']);
  const amended = (state: string) => viewOf([], { state: 'cancelled', reason: AMENDED, goal: { amends: 'R', state } });
  expect(answers(amended('launching'))).toEqual([]);
  expect(answers(amended('failed'))).toEqual(['cancelled: status R']);
});

test('a pause is told only if it is long, or needs a person', () => {
  const paused = (body: object) =>
    matterOfLimit({ id: 'e', type: 'provider.paused', body: { agent: 'a', reason: 'Down.', ...body } } as never);
  expect(paused({ needsPerson: false, ms: 600_000 })).toBeUndefined();
  for (const body of [{ needsPerson: true }, { needsPerson: false, ms: 600_001 }])
    expect(paused(body)).toMatchObject({ cause: 'provider', steps: [['resume', expect.any(String)]] });
});
