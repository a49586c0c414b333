import { expect, test } from 'vitest';
import { Activation } from '../../src/actors/activation.js';
import { storable } from '../../src/actors/apply.js';
import { limits } from '../../src/common/limits.js';
import { noUsage } from '../../src/common/usage.js';
import { admissionMachine } from '../../src/machines/admission/machine.js';
import { Plan } from '../../src/machines/plan.js';
import { contractOf, task } from '../contract/support.js';

test('the largest run can wait for a paused provider within the limit of a state', async () => {
  const contract = await contractOf([task('t')]);
  const tasks = Array.from({ length: limits.tasks }, (_, n) => ({ ...contract.tasks[0], id: `t${n}`, outputs: [] }));
  const plan = new Plan({
    id: 'r',
    run: 'r',
    contract: { ...contract, tasks },
    git: null,
    carried: [],
    spent: noUsage,
  });
  const machine = admissionMachine(plan);
  const admission = new Activation({ machine, from: { input: {} }, name: '', now: () => 0, onChange() {} });
  for (const index of tasks.keys()) admission.deliver({ type: 'slot.ask', index, launch: 1, agent: 'cheap-model' }, '');
  admission.deliver({ type: 'slot.free', index: 0, pause: { reason: 'Usage limit reached.' } }, '');

  const { memory, effects } = admission.collectTurn();
  const held = effects.filter((effect) => effect.kind === 'mail' && effect.body.waitsFor === 'provider');
  expect(held).toHaveLength(limits.tasks - contract.settings.concurrency);
  expect(() => storable(memory, { machine })).not.toThrow();
});
