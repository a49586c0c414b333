import { addUsage, noUsage, type Usage } from '../../common/usage.js';
import type { Budget } from '../../contract/model.js';
import { type Ledger, newLedger } from '../admission/ledger.js';
import type { Plan, StoredPlan } from '../plan.js';
import type { DraftOrder, DraftReport, Proposal } from './protocol.js';

export interface Goal extends Pick<DraftOrder, 'answers' | 'requests' | 'fault'> {
  yes: boolean;
  budget: Budget;
  concurrency?: number;
  calls: number;
  /** Unusable reports since a person last spoke. */
  faults: number;
  /** Provider's faults in a row. */
  pauses: number;
  /** By the planner's calls that have ended, and the most that one has cost. */
  spent: Usage;
  dearest: number;
  report?: Pick<DraftReport, 'outcome' | 'reason' | 'retryAfterMs'>;
  proposal?: Proposal;
  /** Why it was asked to stop, once it has been. */
  cancelled?: string;
}

export function newGoal(): Goal {
  return {
    yes: false,
    budget: {},
    answers: [],
    requests: [],
    calls: 0,
    faults: 0,
    pauses: 0,
    spent: noUsage,
    dearest: 0,
  };
}

export function goalOf({ id, stored: { goal } }: Plan): NonNullable<StoredPlan['goal']> {
  if (!goal) throw new TypeError(`The plan ${id} stands for no goal.`);
  return goal;
}

/** Planning is held to the run's budget by the same sums as its work. */
export function ledgerOf(plan: Plan, { budget, spent, dearest }: Goal, underWay: Usage = noUsage): Ledger {
  const ledger = newLedger(plan);
  const total = addUsage(ledger.spent, addUsage(spent, underWay));
  return { ...ledger, budget: { ...ledger.budget, ...budget }, spent: total, dearest };
}
