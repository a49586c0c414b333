// A step is one launch of work for a task: planning its leaves, an attempt at it, or a review of it.

import { z } from 'zod';
import { conversationSchema } from '../common/conversation.js';
import { slug } from '../common/slug.js';
import { noUsage, usageSchema } from '../common/usage.js';
import { checkSchema } from '../contract/model.js';
import { cautionSchema } from '../evidence/caution.js';
import { type Evidence, evidenceSchema } from '../evidence/evidence.js';

/** What a worker changed, as one commit on `base`, kept under `ref`. `base` may be a view, with others' unlanded work. */
export const workSchema = z.object({
  base: z.string(),
  commit: z.string(),
  ref: z.string(),
  changed: z.boolean(),
  /** Files that a worker was given with conflict markers. */
  conflicts: z.array(z.string()).optional(),
  /** The check whose rewrite it has taken in. */
  rewrittenBy: z.string().optional(),
  /** Where a command was cut short: the commit that its attempt began with, and so begins with again. */
  began: z.string().optional(),
  /** Its files could not be saved, and wait in their worktree. */
  unsaved: z.boolean().optional(),
  /** That of the last agent that worked on it. */
  conversation: conversationSchema.optional(),
});
export type Work = z.infer<typeof workSchema>;

/** A task's change that has passed its own checks, and on which others may start. */
export const unlandedSchema = z.object({ index: z.number(), commit: z.string() });
export type Unlanded = z.infer<typeof unlandedSchema>;

/** How the refs begin under which a task's workers' files are kept. Each ends with its launch. */
export function savedRefsOf(plan: string, task: string): string {
  return `refs/troupe/${plan}/${slug(task)}/`;
}

/** The change as a check rewrote it, if it may be taken in. */
export function rewriteIn(evidence: readonly Evidence[]): { commit: string; rewrittenBy: string } | undefined {
  return evidence.flatMap((item) =>
    item.kind === 'command' && item.rewritten ? { commit: item.rewritten, rewrittenBy: item.command } : [],
  )[0];
}

export const failureSchema = z.object({
  reason: z.string(),
  evidence: z.array(evidenceSchema),
  remaining: z.array(z.string()).optional(),
  /** Other work landed first, and conflicts with it. */
  overtaken: z.boolean().optional(),
  /** The fault was not the work's, as when git fails. */
  unjudged: z.boolean().optional(),
});
export type Failure = z.infer<typeof failureSchema>;

export const answerSchema = z.object({ question: z.string(), answer: z.string() });

/** With `loan`, a person's word on those paths, which is never asked for again. */
export const taskAnswerSchema = answerSchema.extend({
  loan: z.object({ paths: z.array(z.string()), refused: z.boolean() }).optional(),
});

/** Words about one task, which hold for all its later workers and reviewers. `from` is `user` or a member's name. */
export const steerSchema = z.object({
  from: z.string(),
  text: z.string(),
  id: z.string().optional(),
  /** It is the reason that a person gave for rejecting the task's work. */
  rejection: z.boolean().optional(),
  /** It was said to the whole mission, of which this task is a leaf. */
  toMission: z.boolean().optional(),
});
export type Steer = z.infer<typeof steerSchema>;

/** The `from` of a person's steer. No member may have this name. */
export const USER = 'user';

/** What a step is told while it runs: all of the task's steers, those of its order too. */
export const stepWordSchema = z.object({ steers: z.array(steerSchema) });
export type StepWord = z.infer<typeof stepWordSchema>;

/** The person who has taken a task over, and their folder on the machine `host`. */
export const holderSchema = z.object({ who: z.string(), host: z.string(), folder: z.string() });
export type Holder = z.infer<typeof holderSchema>;

export const stepOrderSchema = z.object({
  plan: z.string(),
  index: z.number(),
  stage: z.enum(['plan', 'work', 'review']),
  /** Counts the task's steps. With the plan and the index it is the id of an attempt. */
  launch: z.number(),
  attempt: z.number(),
  role: z.enum(['leaf', 'member', 'reviewer']),
  agent: z.string().optional(),
  /** Where `agent` is a fallback: the one that the settings name. */
  standsInFor: z.string().optional(),
  /** The other agent whose unfinished work `from` is. */
  takesOver: z.string().optional(),
  /** The work that it starts from, or that it reviews. */
  from: workSchema.optional(),
  /** The tasks that it has still to land with, if any. Its checks are then the merge queue's to run. */
  partners: z.array(z.number()).optional(),
  /** Where it starts early: the changes that it stands on, in the order in which they land. */
  footing: z.array(unlandedSchema).optional(),
  /** The dependencies whose work has changed under its files since its agent had them. */
  revised: z.array(z.number()).optional(),
  /** The files are finished, and only need checking. */
  skipWork: z.boolean(),
  /** Gained by claims and agreements. */
  paths: z.array(z.string()),
  mayClaim: z.boolean(),
  /** A person has just allowed its side effect. */
  allowed: z.boolean().optional(),
  failure: failureSchema.optional(),
  /** It must also pass the checks of this task, which it broke; null stands for the project's checks. */
  mends: z.number().nullable().optional(),
  answers: z.array(taskAnswerSchema),
  /** The oldest first. */
  steers: z.array(steerSchema).optional(),
  /** For the worker alone: what has happened to its files since the last one stopped. */
  notice: z.string().optional(),
  /** A mission's plan that is made, and has only to be put on the present head. */
  leaves: z.string().optional(),
  /** For a delegated task: the blob that says how far it has come. */
  course: z.string().optional(),
  /** For a review: what the runtime has seen so far. */
  evidence: z.array(evidenceSchema).optional(),
  /** The change's cautions are this step's to find. */
  findsCautions: z.boolean().optional(),
});
export type StepOrder = z.infer<typeof stepOrderSchema>;

export const stepReportSchema = z.object({
  outcome: z.enum([
    'passed',
    'failed',
    // Another try would end the same way, as with a refused key.
    'hopeless',
    // The provider's limit or outage, or the team's budget for the day.
    'paused',
    'stopped',
    // A side effect may or may not have happened. With a `reason`, it was held back before it began.
    'cut-off',
    'needs-paths',
    // Work that it builds on has landed, and `reason` says which. It goes on from the new head.
    'overtaken',
    // `reason` is the question.
    'asks',
    // A coordinator's gap stayed open.
    'blocked',
  ]),
  reason: z.string().optional(),
  usage: usageSchema,
  evidence: z.array(evidenceSchema),
  cautions: z.array(cautionSchema).optional(),
  work: workSchema.optional(),
  /** The worker's own account, which decides nothing. */
  summary: z.string().optional(),
  remaining: z.array(z.string()).optional(),
  /** The one that is `paused`, by `providerOf`. */
  provider: z.string().optional(),
  /** It was `paused` before anything was done. */
  unbegun: z.boolean().optional(),
  /** Paths that the task gains. */
  paths: z.array(z.string()).optional(),
  /** Those of them that have moved to its owner for good, and so are no loan. */
  moved: z.array(z.string()).optional(),
  /** The worker's part is done, so the next leaf has only to check it. */
  finished: z.boolean().optional(),
  /** What it asks for is these paths. With `finished`, it lacks nothing else. */
  loan: z.object({ paths: z.array(z.string()), finished: z.boolean().optional() }).optional(),
  /** The plan of a mission's leaves. */
  leaves: z.string().optional(),
  course: z.string().optional(),
});
export type StepReport = z.infer<typeof stepReportSchema>;

export function stepReport(outcome: StepReport['outcome'], more: Partial<StepReport> = {}): StepReport {
  return { outcome, usage: noUsage, evidence: [], ...more };
}

export const jobFailedSchema = z.object({ type: z.literal('job.failed'), job: z.string(), message: z.string() });

/** A message of this type, with these fields. */
export function message<const Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<Shape & { type: z.ZodLiteral<Type> }> {
  return z.object({ ...shape, type: z.literal(type) });
}

/** The project's checks as this run applies them. */
export const standardsSchema = z.object({
  checks: z.array(checkSchema),
  /** Those that only integration requires. */
  deferred: z.array(checkSchema),
  /** The blob that lists the tests that were red on the base. */
  baseline: z.string().optional(),
});
export type Standards = z.infer<typeof standardsSchema>;

/** All that a run's head must pass. */
export function withDeferred({ checks, deferred }: Standards): Standards['checks'] {
  return [...checks, ...deferred];
}
