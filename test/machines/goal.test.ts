import { expect, test } from 'vitest';
import { Activation } from '../../src/actors/turn/activation.js';
import { systemClock } from '../../src/common/clock.js';
import { noUsage } from '../../src/common/usage.js';
import { goalMachine } from '../../src/machines/goal/machine.js';
import { Plan } from '../../src/machines/plan.js';
import { contractOf, task } from '../contract/support.js';

test('planning waits out a pause, fails at one that needs a person, and goes on at `resume`', async () => {
  const contract = { ...(await contractOf([task('t')])), tasks: [] };
  const goal = { text: 'write a', yields: 'r' };
  const machine = goalMachine(new Plan({ id: 'g', run: 'r', contract, goal, git: null, carried: [], spent: noUsage }));
  const actor = new Activation({ machine, from: { input: {} }, name: '', clock: systemClock, onChange() {} });
  const paused = (call) => ({ type: 'draft.done', job: `draft-${call}`, outcome: 'paused', usage: noUsage });
  const held = (needsPerson) => ({ type: 'limits.held', agent: 'a', waitsFor: 'provider', reason: '', needsPerson });
  const [start, resumed, resume] = ['goal.start', 'provider.resumed', 'goal.resume'].map((type) => ({ type }));
  const states = [start, paused(1), held(false), resumed, paused(2), held(true), resume].map((event) => {
    actor.deliver(event, '');
    return actor.collectTurn().memory.snapshot.value;
  });
  expect(states).toEqual(['drafting', 'paused', 'paused', 'drafting', 'paused', 'failed', 'drafting']);
});
