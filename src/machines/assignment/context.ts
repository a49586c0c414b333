import { z } from 'zod';
import type { Effect } from '../../actors/effects.js';
import { cautionSchema } from '../../evidence/caution.js';
import { type Evidence, evidenceSchema } from '../../evidence/evidence.js';
import { unusableSchema } from '../fallback.js';
import type { Legacy, Plan } from '../plan.js';
import { ownerAgent, plannerAgent, reviewerAgent, workerAgent } from '../staffing.js';
import {
  type Failure,
  failureSchema,
  holderSchema,
  rewriteIn,
  type StepOrder,
  stepOrderSchema,
  stepReportSchema,
  unlandedSchema,
  type Work,
  workSchema,
} from '../step.js';

export const assignmentSchema = z.object({
  index: z.number(),
  /** Its mission comes only once the base is checked, which a task that was cancelled and retried may still wait for. */
  hasMission: z.boolean(),
  /** Dependencies with no receipt yet, and those of them that have failed. */
  awaited: z.array(z.number()),
  broken: z.array(z.number()),
  /** Those of the awaited on whose change it may start, each with what that stands on. */
  verified: z.array(unlandedSchema.extend({ under: z.array(unlandedSchema) })).optional(),
  /** Those that have taken back a change that it stood on, until it is brought up to date. */
  shaken: z.array(z.number()).optional(),
  revised: stepOrderSchema.shape.revised,
  /** Of the tasks that it lands with, those that have failed or were cancelled. */
  fallen: z.array(z.number()).optional(),
  /** The commit that was ready to land when its group came to a stop. */
  ready: z.string().optional(),
  /** Kept only by a task of a group. */
  hasLanded: z.boolean().optional(),
  /** What it does with its next slot. `leaves` needs only the path lock. */
  stage: z.enum([...stepOrderSchema.shape.stage.options, 'leaves']),
  launch: z.number(),
  attempts: z.number(),
  /** Failures since the ladder was last begun. */
  failures: z.number(),
  reopenings: z.number(),
  /** The merged commit that it was last reopened after, and how many of its reopenings came before that one. */
  excused: z.object({ after: z.string(), count: z.number() }).optional(),
  claims: z.number(),
  /** The next leaf goes on with the same attempt. */
  resuming: z.boolean(),
  skipWork: z.boolean(),
  /** A side effect that may have happened under an earlier plan. */
  mustAsk: z.boolean().optional(),
  /** The launch for which a person last allowed a side effect. */
  allowedLaunch: z.number().optional(),
  agentWrote: z.boolean(),
  /** The agents that have worked on it, the latest last. */
  writers: z.array(z.string()).optional(),
  /** By role, the fallback that had the last step in it. */
  standIns: z.partialRecord(stepOrderSchema.shape.role, z.string().optional()).optional(),
  unusable: unusableSchema.optional(),
  paths: z.array(z.string()),
  answers: stepOrderSchema.shape.answers,
  steers: stepOrderSchema.shape.steers,
  /** How many of them a worker has had. */
  heard: z.number().optional(),
  notice: stepOrderSchema.shape.notice,
  /** The last launch whose worker has stopped, and left only checks to do. */
  produced: z.number().optional(),
  /** From a person's taking it over until they hand it back, through any cancellation or amendment. */
  holder: holderSchema.optional(),
  evidence: z.array(evidenceSchema),
  cautions: z.array(cautionSchema).optional(),
  work: workSchema.optional(),
  failure: failureSchema.optional(),
  mends: z.number().nullable().optional(),
  /** The last step's report, while it is being acted on. */
  report: stepReportSchema.omit({ evidence: true, cautions: true, work: true }).optional(),
  /** How often it has gone to the merge queue, and while it is there, whether its review has yet to pass. */
  offers: z.number().optional(),
  offer: z.enum(['reviewing', 'landing']).optional(),
  /** Why the queue has sent it back, while its reviewer is being stopped. */
  returned: failureSchema.optional(),
  /** The plan of a mission's leaves. */
  leaves: z.string().optional(),
  /** For a delegated task: the blob that says how far it has come. */
  course: z.string().optional(),
  /** Why it was asked to stop, once it has been. */
  cancelled: z.string().optional(),
  /** Its latest commit on the run's branch. */
  commit: z.string().nullable(),
});
export type Assignment = z.infer<typeof assignmentSchema>;

/** What a turn changes and says. */
export interface Move {
  changes: Partial<Assignment>;
  effects: Effect[];
}

export function newAssignment(plan: Plan, index: number): Assignment {
  return {
    index,
    hasMission: plan.isCarried(index),
    awaited: plan.dependenciesOf(index).filter((other) => !plan.isCarried(other)),
    broken: [],
    stage: plan.task(index).kind === 'mission' && !plan.isCarried(index) ? 'plan' : 'work',
    launch: 0,
    attempts: 0,
    failures: 0,
    reopenings: 0,
    claims: 0,
    resuming: false,
    skipWork: false,
    agentWrote: false,
    paths: [],
    answers: [],
    evidence: [],
    commit: null,
    ...inherited(plan.legacyOf(index)),
    ...doneByPlanner(plan, index),
  };
}

function doneByPlanner(plan: Plan, index: number): Partial<Assignment> {
  const { held } = plan.stored;
  if (held?.task !== plan.task(index).id) return {};
  const { commit, steers } = plan.legacyOf(index) ?? {};
  // What was said before the task landed is in the files that the planner began with.
  const writers = held.agent === undefined ? undefined : [held.agent];
  return { work: held.work, skipWork: true, agentWrote: true, writers, heard: commit ? steers?.length : undefined };
}

function inherited(legacy: Legacy | undefined): Partial<Assignment> {
  if (!legacy) return {};
  const { first, ...kept } = legacy;
  // A check that an amendment made fail is no failure of the worker's, so the whole ladder is still there after it.
  if (first === 'verify') return { ...kept, stage: 'work', skipWork: true, failures: -1, heard: kept.steers?.length };
  return { ...kept, mustAsk: first === 'ask', ...(kept.work && { stage: 'work' }) };
}

/** The ladder: fresh leaves while retries last, then the owner once, then nobody. */
export function rung(plan: Plan, { index, failures }: Assignment): 'leaf' | 'member' | undefined {
  const task = plan.task(index);
  if (failures <= task.retries) return 'leaf';
  return failures === task.retries + 1 && ownerAgent(task, plan.settings) ? 'member' : undefined;
}

/** The agent that the settings name for the next step, if that calls one. A fallback may stand in for it. */
export function nextAgent(plan: Plan, assignment: Assignment): string | undefined {
  const task = plan.task(assignment.index);
  switch (assignment.stage) {
    case 'plan':
      return plannerAgent(task, plan.settings);
    case 'review':
      return reviewerAgent(task, plan.settings, assignment.agentWrote);
    case 'leaves':
      return undefined;
    case 'work':
      if (assignment.skipWork) return undefined;
      return (rung(plan, assignment) === 'member' ? ownerAgent : workerAgent)(task, plan.settings);
  }
}

/**
 * An agent's change is looked at beside its review, or with no review after its checks. A mission's is looked at as a
 * whole, and a side effect's checks are never repeated.
 */
export function findsCautions(plan: Plan, { index, stage, agentWrote }: Assignment): boolean {
  const task = plan.task(index);
  if (!agentWrote || task.sideEffect || plan.stored.mission) return false;
  return stage === (reviewerAgent(task, plan.settings, agentWrote) ? 'review' : 'work');
}

export function roleOf(plan: Plan, assignment: Assignment): StepOrder['role'] {
  if (assignment.stage === 'work') return rung(plan, assignment) ?? 'leaf';
  return assignment.stage === 'review' ? 'reviewer' : 'member';
}

/** Whatever a delegated task still needs is its coordinator's to dispatch. */
export function nextStage(plan: Plan, { index, stage, skipWork }: Assignment): Partial<Assignment> {
  return plan.task(index).delegation && stage === 'work' && !skipWork ? { stage: 'plan', leaves: undefined } : {};
}

/** The rounds of a delegated task are one attempt, and each builds on the last that changed anything. */
export function afterRound({ work }: Assignment, round: Work | undefined): Partial<Assignment> {
  const built = round?.changed ? { ...round, conflicts: work?.conflicts } : work;
  return { stage: 'plan', leaves: undefined, resuming: true, work: built };
}

export function afterFailure(assignment: Assignment, failure: Failure): Partial<Assignment> {
  return { failure, failures: assignment.failures + 1, stage: 'work', resuming: false, skipWork: false };
}

/** A conflict is no fault of the worker's, so it costs no rung. That ends, as each one takes another task's landing. */
export function afterReturn(plan: Plan, assignment: Assignment, failure: Failure): Partial<Assignment> {
  const { retries, sideEffect } = plan.task(assignment.index);
  const isFree = failure.overtaken && retries > 0 && !sideEffect;
  return { ...afterFailure(assignment, failure), ...(isFree && { failures: assignment.failures }) };
}

/** What a formatter made of the work is taken in once, and only checked: that needs no worker and costs no attempt. */
export function afterRewrite(
  plan: Plan,
  { index, work, cancelled }: Assignment,
  evidence: readonly Evidence[],
): Partial<Assignment> | undefined {
  const rewrite = rewriteIn(evidence);
  if (!rewrite || !work || work.rewrittenBy || cancelled !== undefined || plan.task(index).sideEffect) return undefined;
  return { work: { ...work, ...rewrite, changed: true }, stage: 'work', skipWork: true, resuming: true };
}

/** Why a side effect was not begun, where the last step would not begin it unasked. */
export function whyHeldBack({ report }: Assignment): string | undefined {
  return report?.outcome === 'cut-off' ? report.reason : undefined;
}

/** A fresh ladder, as after a retry or when integration returns the task. */
export function afresh({ stage }: Assignment): Partial<Assignment> {
  return {
    failures: 0,
    claims: 0,
    resuming: false,
    skipWork: false,
    cancelled: undefined,
    unusable: undefined,
    stage: stage === 'plan' ? 'plan' : 'work',
  };
}

/** What changes if the files that a check rewrote are taken in, or undefined if there are none to take. */
export function takenIn(plan: Plan, context: Assignment): Partial<Assignment> | undefined {
  return afterRewrite(plan, context, (context.returned ?? context).evidence);
}
