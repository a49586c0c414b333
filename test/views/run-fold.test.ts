import { expect, test } from 'vitest';
import { RunFold } from '../../src/views/run-fold.js';

const started = (plan = 'r') => ({ type: 'run.started', plan, project: 'p', branch: null, base: null, head: null });
const listed = (id, plan = 'r') => ({
  type: 'run.tasks',
  plan,
  count: 1,
  tasks: [{ index: 0, id, owner: id, description: '', dependsOn: [] }],
});

function viewAfter(...events) {
  const fold = new RunFold();
  events.forEach(({ type, ...body }, n) => {
    fold.add({ v: 1, id: `${n}`, from: 'leader', to: 'user', type, at: '', body: { run: 'r', plan: 'r', ...body } });
  });
  return fold.view;
}

test('what a plan says counts even if its start was stored later, as after a write that was lost', () => {
  const waiting = { type: 'run.waiting', plan: 'r2', waitsFor: 'baseline' };
  expect(viewAfter(listed('a'), started()).tasks).toMatchObject([{ id: 'a' }]);
  expect(viewAfter(started(), listed('a'), listed('b', 'r2'), waiting, started('r2'))).toMatchObject({
    state: 'waiting',
    tasks: [{ id: 'b' }],
  });
});

test('word of a halt that arrives after its end is passed over, and a later halt is not', () => {
  const word = (type, since) => ({ type: `machine.${type}`, member: 'leader', part: 'run_r', since, reason: 'No.' });
  const before = [started(), listed('a'), word('resumed', 1)];
  expect(viewAfter(...before, word('halted', 1)).state).toBe('running');
  expect(viewAfter(...before, word('halted', 2)).state).toBe('failed');
  expect(viewAfter(...before, word('halted', 2), word('resumed', 1)).state).toBe('failed');
});

test('a stall is disproved by further work, and not by what is said of the forge', () => {
  const stalled = [started(), listed('a'), { type: 'machine.halted', member: 'leader', reason: 'It has stalled.' }];
  expect(viewAfter(...stalled, { type: 'forge.noted', forge: { state: 'working' } })).toMatchObject({
    state: 'failed',
    forge: { state: 'working' },
  });
  expect(viewAfter(...stalled, { type: 'branch.moved', head: 'abc' }).state).toBe('running');
});
