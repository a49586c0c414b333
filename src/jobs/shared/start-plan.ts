import type { Budget, Contract } from '../../contract/model.js';
import type { Plan, StoredPlan } from '../../machines/plan.js';
import { enrol } from '../../session/known-member.js';
import type { Session } from '../../session/session.js';
import type { Runtime } from './runtime.js';

const ENROLLED_AT_ONCE = 200;

/** Stores a plan and hands it to the leader. No work starts until a host drives its run. */
export async function startPlan({ session, keys, plans }: Runtime, stored: StoredPlan): Promise<Plan> {
  await enrolOwners(session, stored.contract);
  const settings = keys.withhold(stored.run, stored.contract.settings);
  const plan = await plans.put({ ...stored, contract: { ...stored.contract, settings } });
  if (stored.git) await session.sharedFiles?.adopt(stored.run);
  await session.sender.send(plan.dispatcher, { type: 'run.start' });
  return plan;
}

async function enrolOwners(session: Session, { tasks, settings }: Contract): Promise<void> {
  const members = new Map(tasks.map(({ owner: name }) => [name, { name }]));
  for (const member of settings.members) members.set(member.name, member);
  members.delete('leader');
  const waiting = [...members.values()];
  while (waiting.length > 0)
    await Promise.all(waiting.splice(0, ENROLLED_AT_ONCE).map((member) => enrol(session, member)));
}

/** A person's limits win over the contract's. */
export function withLimits(
  contract: Contract,
  { concurrency = contract.settings.concurrency, budget }: { concurrency?: number; budget?: Budget },
): Contract {
  return {
    ...contract,
    settings: { ...contract.settings, concurrency, budget: { ...contract.settings.budget, ...budget } },
  };
}
