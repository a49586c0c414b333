import type { Budget } from '../../contract/model.js';
import { checkNewBudget } from '../../machines/steering/budget.js';
import { isOpen } from '../../machines/steering/standing.js';
import { goalBudget, spendingState } from '../../store/machine-state.js';
import type { RunView } from '../../views/run-view.js';
import type { Hosting } from '../hosting.js';

/** Holds a budget that a person gives against the one in force: the goal's while it is planned, or else the plan's. */
export async function vetBudget(
  { session, runtime }: Hosting,
  { goal, plan: inForce }: RunView,
  given: Budget,
  raises?: boolean,
): Promise<void> {
  const isPlanning = goal !== undefined && (goal.amends ? isOpen(goal) : goal.state !== 'approved');
  const plan = await runtime.plans.get(isPlanning ? goal.plan : inForce);
  const old = isPlanning ? await goalBudget(session, plan) : (await spendingState(session, plan)).budget;
  for (const warning of checkNewBudget(old, given, { reserveTokens: plan.settings.reserveTokens, raises }))
    session.notify(`warning: ${warning}`);
}
