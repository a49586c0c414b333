import { expect, test } from 'vitest';
import { disputeOver } from '../../src/machines/steering/question.js';
import { isDismissible, mayAwaitReview, needsOf } from '../../src/views/inbox.js';
import type { RunView } from '../../src/views/run-view.js';

function viewOf(tasks: object[], more: object = {}): RunView {
  const base = { plan: 'R', dependsOn: [], state: 'waiting', attempts: 1 };
  const listed = tasks.map((task, index) => ({ ...base, index, id: `t${index}`, since: `${index}`, ...task }));
  const run = { run: 'R', plan: 'R', branch: 'b', base: 'a', head: 'b', since: '0', state: 'running' };
  return { ...run, tasks: listed, leaves: {}, spending: [], ...more } as RunView;
}

const buttons = (view: RunView) =>
  needsOf(view, true).map(
    ({ cause, ways }) => `${cause}: ${ways.flatMap(({ button }) => button?.label ?? []).join(', ')}`,
  );

const accepted = { state: 'accepted' };
const dispute = disputeOver({ path: 'a', from: 'ann', to: 'bob' } as never);
const ownContract = { amends: 'R', state: 'waiting', waitsFor: 'approval', proposal: { byPerson: true } };

test.each([
  [[{ waitsFor: 'loan' }], {}, ['loan: Lend them, Reject, Answer']],
  [[{ waitsFor: 'repeat' }], {}, ['repeat: Repeat it, It did happen, Reject']],
  [[{ waitsFor: 'budget' }, { waitsFor: 'budget' }], {}, ['budget: Raise budget']],
  [[{ waitsFor: 'provider' }, { waitsFor: 'provider' }], {}, ['provider: Resume']],
  [[{ waitsFor: 'answer', reason: dispute }], {}, []],
  [[], { state: 'waiting', waitsFor: 'branch' }, ['branch: Resume']],
  [
    [],
    { state: 'waiting', waitsFor: 'baseline' },
    ['baseline: Narrow it, Require it only at integration, Drop it, Check again'],
  ],
  [[], { ...accepted, goal: ownContract }, ['approval: Approve, Drop it']],
  [[{ state: 'failed' }], { state: 'failed', halts: ['Damaged.'] }, ['halt: Resume, Start afresh, Cancel run']],
  [[{ state: 'failed' }, { state: 'failed' }], { state: 'failed', mode: { name: 'map' } }, ['failed: Retry']],
  [[{ state: 'cancelled', attempts: 0 }], { state: 'failed' }, ['failed: Check again, Amend']],
  [[{ state: 'failed' }], { state: 'cancelled' }, []],
  [[accepted], { ...accepted, forge: { state: 'waiting', waitId: 'w' } }, ['forge: Approve, Refuse']],
  [[accepted], { ...accepted, forge: { state: 'retrying', code: 'forge-down' } }, []],
])('tasks %j in a run %j offer %j', (tasks, run, expected) => {
  expect(buttons(viewOf(tasks, run))).toEqual(expected);
});

test('a result on its way to a forge awaits no review here, and a question about it cannot be dismissed', () => {
  const judged = (forge?: object) =>
    [mayAwaitReview, isDismissible].map((judge) => judge(viewOf([], { ...accepted, forge })));
  expect([judged(), judged({ state: 'working' }), judged({ state: 'waiting' })]).toEqual([
    [true, true],
    [false, true],
    [false, false],
  ]);
});
