import type { Budget, Contract } from '../../contract/model.js';
import { remoteNames } from '../../contract/remote-members.js';
import { readSettings } from '../../contract/settings.js';
import type { Plan, StoredPlan } from '../../machines/plan.js';
import { enrol } from '../../session/known-member.js';
import type { Session } from '../../session/session.js';
import type { Runtime } from './runtime.js';

const ENROLLED_AT_ONCE = 200;

/** Stores a plan and hands it to the leader. No work starts until a host drives its run. */
export async function startPlan(runtime: Runtime, stored: StoredPlan): Promise<Plan> {
  const { session, keys, plans } = runtime;
  await enrolOwners(session, stored.contract);
  const settings = keys.withhold(stored.run, stored.contract.settings);
  const found = stored.found ?? (await lookAtCheckout(runtime, stored));
  const plan = await plans.put({ ...stored, found, contract: { ...stored.contract, settings } });
  if (stored.git) await session.sharedFiles?.adopt(stored.run);
  await session.sender.send(plan.dispatcher, { type: 'run.start' });
  return plan;
}

/** Only a plan with checks can stop at its base. */
export async function lookAtCheckout(
  runtime: Runtime,
  { git, contract }: Pick<StoredPlan, 'git' | 'contract'>,
): Promise<StoredPlan['found']> {
  if (!git || contract.settings.checks.length === 0) return undefined;
  try {
    const { checks, workspace } = await readSettings(runtime.session.home.root);
    return { head: await (await runtime.repository()).resolve('HEAD'), project: { checks, workspace } };
  } catch {
    // A host of a cluster may have no checkout. The run then only cannot tell what was mended.
    return undefined;
  }
}

async function enrolOwners(session: Session, { tasks, settings }: Contract): Promise<void> {
  const members = new Map(tasks.map(({ owner: name }) => [name, { name }]));
  for (const member of settings.members) members.set(member.name, member);
  // Only troupe.yaml speaks for a remote member, and a plan may be older than that file.
  for (const name of ['leader', ...remoteNames(settings.members)]) members.delete(name);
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
