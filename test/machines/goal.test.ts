import { expect, test } from 'vitest';
import { Activation } from '../../src/actors/activation.js';
import { systemClock } from '../../src/common/clock.js';
import { noUsage } from '../../src/common/usage.js';
import { goalMachine } from '../../src/machines/goal/machine.js';
import { Plan } from '../../src/machines/plan.js';
import { contractOf, task } from '../contract/support.js';

test('planning fails after twelve pauses in a row, and `resume` starts the count again', async () => {
  const contract = { ...(await contractOf([task('t')])), tasks: [] };
  const goal = { text: 'write a', yields: 'r' };
  const machine = goalMachine(new Plan({ id: 'g', run: 'r', contract, goal, git: null, carried: [], spent: noUsage }));
  const actor = new Activation({ machine, from: { input: {} }, name: '', clock: systemClock, onChange() {} });
  const states = Array.from({ length: 14 }, (_, call) => {
    actor.deliver({ type: call === 0 ? 'goal.start' : 'goal.resume' }, '');
    const report = { outcome: 'paused', reason: 'Overloaded', usage: noUsage };
    actor.deliver({ type: 'draft.done', job: `draft-${call + 1}`, ...report }, '');
    return actor.collectTurn().memory.snapshot.value;
  });
  expect(states).toEqual([...Array(12).fill('paused'), 'failed', 'paused']);
});
