import { noUsage } from '../../../src/common/usage.js';
import { readContractObject } from '../../../src/contract/read.js';
import { Plan } from '../../../src/machines/plan.js';

export const RESERVE = 50_000;

const agent = { run: undefined };
const kinds = [
  {},
  {},
  agent,
  agent,
  { ...agent, kind: 'mission' },
  { allowed_paths: ['shared'] },
  { ...agent, allowed_paths: ['shared'] },
  { risk_level: 'high' },
  { on_failure: 'abort', retries: 0 },
  { verification: [{ manual: 'It looks right.' }] },
  { description: '[side-effect] Do it once', outputs: [], verification: [{ test_passes: 'true' }] },
];

/** A run of two to four tasks of any kinds. */
export async function anyPlan(dice) {
  const tasks = Array.from({ length: dice.pick([2, 3, 4]) }, (_, index) => ({
    ...task(`t${index}`),
    depends_on: index > 0 && dice.chance(0.5) ? [`t${Math.floor(dice.random() * index)}`] : [],
    ...dice.pick(kinds),
  }));
  const budget = dice.chance(0.4) ? { tokens: dice.pick([1, 2, 4]) * RESERVE } : undefined;
  return planOf('run', { tasks, budget, concurrency: dice.pick([1, 2, 8]) }, 'base');
}

export function leavesOf(plan: Plan, index: number, id: string, head: string) {
  const { owner, id: name } = plan.task(index);
  const tasks = ['a', 'b'].map((leaf) => ({ ...task(`${name}${leaf}`), ...agent, owner }));
  return planOf(id, { tasks, review: false }, head, { plan: plan.id, index, id: name, owner });
}

function task(id: string) {
  return { id, description: `Write ${id}`, outputs: [{ file: `${id}.txt` }], run: 'true' };
}

async function planOf(id: string, written: object, start: string, mission?) {
  const reading = await readContractObject({ ...written, default_agent: 'claude' });
  if (!reading.ok) throw new Error(JSON.stringify(reading.errors));
  const git = { base: start, start, ref: `refs/heads/${id}` };
  return new Plan({ id, run: 'run', contract: reading.contract, git, mission, carried: [], spent: noUsage });
}
