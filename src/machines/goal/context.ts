import { z } from 'zod';
import { addUsage, noUsage, usageSchema } from '../../common/usage.js';
import { budgetSchema } from '../../contract/model.js';
import type { Account } from '../budget.js';
import type { Plan, StoredPlan } from '../plan.js';
import { draftOrderSchema, draftReportSchema, proposalSchema } from './protocol.js';

export const goalSchema = draftOrderSchema.pick({ answers: true, requests: true, fault: true }).extend({
  yes: z.boolean(),
  budget: budgetSchema,
  concurrency: z.number().optional(),
  calls: z.number(),
  /** Unusable reports since a person last spoke. */
  faults: z.number(),
  /** Provider's faults in a row. */
  pauses: z.number(),
  /** By the planner's calls that have ended, and the most that one has cost. */
  spent: usageSchema,
  dearest: z.number(),
  report: draftReportSchema.pick({ outcome: true, reason: true, retryAfterMs: true }).optional(),
  proposal: proposalSchema.optional(),
  /** Why it was asked to stop, once it has been. */
  cancelled: z.string().optional(),
});
export type Goal = z.infer<typeof goalSchema>;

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

/** Planning is paid from the run's budget. */
export function accountOf({ settings, stored }: Plan, { budget, spent, dearest }: Goal): Account {
  return { budget: { ...settings.budget, ...budget }, spent: addUsage(stored.spent, spent), dearest };
}
