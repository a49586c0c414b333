import { TOKENS_PER_CALL } from '../../chaos/workload.js';
import { noUsage } from '../../src/common/usage.js';
import { readContractObject } from '../../src/contract/read.js';
import { Plan } from '../../src/machines/plan.js';
import type { World } from './world.js';

const agent = { run: undefined };
const sharing = { ...agent, allowed_paths: ['shared'] };
const manual = { verification: [{ manual: 'It looks right.' }] };
const sideEffect = { description: '[side-effect] Do it once', outputs: [], verification: [{ test_passes: 'true' }] };
const kinds = [
  {},
  {},
  agent,
  agent,
  { ...agent, kind: 'mission' },
  { allowed_paths: ['shared'] },
  sharing,
  { risk_level: 'high' },
  { on_failure: 'abort', retries: 0 },
  manual,
  sideEffect,
  sideEffect,
];

const leaves = await contractOf({ tasks: ['a', 'b'].map((id) => ({ ...task(id), ...agent })), review: false });

/** A run of two to four tasks of any kinds, with one that the next release bears on. */
export async function anyPlan({ dice, recipe: { change } }: World) {
  const tasks = Array.from({ length: dice.pick([2, 2, 3, 4]) }, (_, index) => ({
    ...task(`t${index}`),
    depends_on: index > 0 && (change === 'receipt' || dice.chance(0.5)) ? [`t${dice.between(0, index - 1)}`] : [],
    ...(index === 0 && change === 'approving' ? manual : dice.pick(kinds)),
  }));
  // A chain of agents' tasks is where one starts on work that itself started early.
  if (change !== 'approving' && dice.chance(0.2))
    for (const [index, each] of tasks.entries())
      tasks[index] = {
        ...task(each.id),
        ...dice.pick([agent, sharing]),
        depends_on: index > 0 ? [`t${index - 1}`] : [],
      };
  // In about a quarter of the runs, two tasks that can land together do.
  const [first, second] = tasks.filter((each) => each.outputs.length > 0 && !('kind' in each)).slice(-2);
  const isApart = second && tasks.indexOf(second) === tasks.indexOf(first) + 1 && !second.depends_on.includes(first.id);
  if (isApart && dice.chance(0.5)) Object.assign(second, { lands_with: [first.id] });
  const budget = dice.chance(0.4) ? { tokens: dice.pick([1, 2, 4]) * TOKENS_PER_CALL } : undefined;
  const concurrency = dice.pick([1, 2, 8]);
  const run = `20260101-000000-${dice.id().slice(0, 4)}`;
  return planOf(run, run, await contractOf({ tasks, budget, concurrency, start_early: dice.chance(0.6) }));
}

export function leavesOf(plan: Plan, index: number, id: string) {
  const { owner, id: name } = plan.task(index);
  const tasks = leaves.tasks.map((leaf) => ({ ...leaf, id: name + leaf.id, owner }));
  return planOf(id, plan.run, { ...leaves, tasks }, { plan: plan.id, index, id: name, owner });
}

function task(id: string) {
  return { id, description: `Write ${id}`, outputs: [{ file: `${id}.txt` }], run: 'true' };
}

async function contractOf(written: object) {
  const reading = await readContractObject({ ...written, default_agent: 'claude' });
  if (!reading.ok) throw new Error(JSON.stringify(reading.errors));
  return reading.contract;
}

function planOf(id: string, run: string, contract, mission?) {
  const git = { base: 'base', start: 'base', ref: `refs/heads/${id}` };
  return new Plan({ id, run, contract, git, mission, carried: [], spent: noUsage });
}
