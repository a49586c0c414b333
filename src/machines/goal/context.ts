import { z } from 'zod';
import { addUsage, noUsage, usageSchema } from '../../common/usage.js';
import { budgetSchema } from '../../contract/model.js';
import type { Account } from '../budget.js';
import type { Aim, Attachment, Plan, StoredPlan } from '../plan.js';
import { rotaSchema } from '../rota.js';
import { type DraftOrder, draftOrderSchema, draftReportSchema, proposalSchema } from './protocol.js';

export const goalSchema = draftOrderSchema
  .pick({ answers: true, requests: true, fault: true, attachments: true, edits: true })
  .extend({
    yes: z.boolean(),
    budget: budgetSchema,
    concurrency: z.number().optional(),
    calls: z.number(),
    /** Unusable reports since a person last spoke. */
    faults: z.number(),
    rota: rotaSchema.optional(),
    /** The fallback that made the latest call, if one did, and the agent that left `edits` unfinished. */
    standIn: z.string().optional(),
    editor: z.string().optional(),
    /** By the planner's calls that have ended, and the most that one has cost. */
    spent: usageSchema,
    dearest: z.number(),
    report: draftReportSchema.pick({ outcome: true, reason: true, provider: true }).optional(),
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
    spent: noUsage,
    dearest: 0,
  };
}

export function goalOf({ id, stored: { goal } }: Plan): NonNullable<StoredPlan['goal']> {
  if (!goal) throw new TypeError(`The plan ${id} stands for no goal.`);
  return goal;
}

/** The aim of a run that began with a contract. */
export const NO_AIM: Aim = { goal: '', answers: [], changes: [] };

/** The aim with what the person has told the planner. A goal that an earlier release stored has only its text. */
export function aimAfter(plan: Plan, said: Pick<DraftOrder, 'answers' | 'requests' | 'attachments'>): Aim {
  const { text, amends } = goalOf(plan);
  const aim = plan.stored.aim ?? { ...NO_AIM, ...(amends ? { changes: [text] } : { goal: text }) };
  const answers = [...aim.answers, ...said.answers];
  return withAttachments({ ...aim, answers, changes: [...aim.changes, ...said.requests] }, said.attachments);
}

/** A file takes the place of an earlier one of its name. */
export function withAttachments(aim: Aim, added: readonly Attachment[] = []): Aim {
  const byName = new Map([...(aim.attachments ?? []), ...added].map((each) => [each.name.toLowerCase(), each]));
  return byName.size > 0 ? { ...aim, attachments: [...byName.values()] } : aim;
}

/** Planning is paid from the run's budget. */
export function accountOf({ settings, stored }: Plan, { budget, spent, dearest }: Goal): Account {
  return { budget: { ...settings.budget, ...budget }, spent: addUsage(stored.spent, spent), dearest };
}
