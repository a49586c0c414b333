// The mail that each machine of a run understands, and a typed way to send it.

import { z } from 'zod';
import { type Effect, mail } from '../actors/effects.js';
import type { Identity } from '../actors/identity.js';
import { usageSchema } from '../common/usage.js';
import { boundarySchema, budgetSchema, checkSchema } from '../contract/model.js';
import { evidenceSchema } from '../evidence/evidence.js';
import { choiceSchema } from './fallback.js';
import { heldSchema, resumedSchema } from './limits/protocol.js';
import type { Plan } from './plan.js';
import {
  failureSchema,
  holderSchema,
  jobFailedSchema,
  message,
  standardsSchema,
  steerSchema,
  stepReportSchema,
  unlandedSchema,
  workSchema,
} from './step.js';

const evidence = z.array(evidenceSchema);
/** The id is for people who read the mail; machines go by the index. */
const task = { index: z.number(), task: z.string() };
const job = z.string();
/** The wait that a person's word is for. */
const waitId = z.string().optional();

/** With `shared`, the branch is published: `commit` is its base's tip, or what a person pushed to it after `since`. */
export const updateSchema = z.object({
  commit: z.string(),
  shared: z.object({ since: z.string().optional(), base: z.string().optional() }).optional(),
});

export const assignmentMailSchema = z.discriminatedUnion('type', [
  message('mission', { run: z.string(), task: z.string(), goal: z.string() }),
  message('receipt', { ...task, commit: z.string().nullable(), interfaceVersion: z.string() }),
  /** Only for a task that may start early. `under` is what that change itself stands on. */
  message('dependency.verified', { ...task, commit: z.string(), under: z.array(unlandedSchema) }),
  message('dependency.withdrawn', task),
  message('dependency.failed', task),
  message('dependency.resumed', task),
  message('partner.failed', task),
  message('partner.resumed', task),
  message('overdue', {}),
  message('inquiry', task),
  message('inquiry.answer', { ...task, state: z.string() }),
  message('slot.granted', { launch: z.number(), choice: choiceSchema.optional() }),
  message('slot.withheld', {
    launch: z.number(),
    waitsFor: z.enum(['lock', 'provider', 'budget', 'day', 'slot']),
    reason: z.string(),
    needsPerson: z.boolean(),
  }),
  message('slot.refused', { launch: z.number(), failure: failureSchema }),
  message('budget.spent', { launch: z.number() }),
  /** Its step waits for a slot of the team's, and then has one. */
  message('leaf.held', { job, reason: z.string() }),
  message('leaf.begun', { job }),
  message('leaf.produced', { job, work: workSchema }),
  message('leaf.spending', { job, usage: usageSchema }),
  /** Its worker has had so many of the task's steers, and the last of them in this way. */
  message('leaf.heard', { job, heard: z.number(), fate: z.enum(['kept', 'live', 'restarted']) }),
  message('step.done', { job, ...stepReportSchema.shape }),
  jobFailedSchema,
  message('leaves.ended', {
    plan: z.string(),
    accepted: z.boolean(),
    /** How many of the mission's steers every leaf has followed. */
    heard: z.number().optional(),
    writers: z.array(z.string()).optional(),
    work: workSchema.optional(),
    failure: failureSchema.optional(),
  }),
  message('change.landed', { commit: z.string().nullable(), evidence }),
  message('change.returned', { failure: failureSchema, id: z.number().optional() }),
  message('change.withdrawn', {}),
  message('reopen', {
    failure: failureSchema,
    work: workSchema.optional(),
    mends: z.number().nullable().optional(),
    /** It gains these to settle a conflict. */
    paths: z.array(z.string()).optional(),
    /** The commit that the run last set out to merge. */
    after: z.string().optional(),
  }),
  /** `done` says of a side effect that was cut off that it did happen. */
  message('approve', { who: z.string(), when: z.string(), done: z.boolean().optional(), waitId }),
  message('reject', { who: z.string(), when: z.string(), reason: z.string().optional(), waitId }),
  message('answer', { text: z.string(), waitId }),
  /** With `attempts`, the sender is told if the task has moved on and does not take it. */
  message('retry', { from: z.string().optional(), waitId, attempts: z.number().optional() }),
  message('cancel', { reason: z.string(), attempts: z.number().optional() }),
  message('steer', { steer: steerSchema }),
  message('takeover', { holder: holderSchema }),
  /** `work` is the files of `folder`. With `done` they only need judging. */
  message('handback', { folder: z.string(), work: workSchema, done: z.boolean(), note: steerSchema.optional() }),
]);
export type AssignmentMail = z.infer<typeof assignmentMailSchema>;

/** Admission looks a run's own tasks up in its plan; a mission's leaf says what it is. */
export const ticketSchema = z.object({
  index: z.number(),
  leaf: z
    .object({ plan: z.string(), id: z.string(), owner: z.string(), boundary: boundarySchema, alone: z.boolean() })
    .optional(),
});
export type Ticket = z.infer<typeof ticketSchema>;

/** The tasks on whose unlanded work it stands. Their locks and its own do not keep each other waiting. */
const over = z.array(z.number()).optional();

export const admissionMailSchema = z.discriminatedUnion('type', [
  message('slot.ask', {
    ...ticketSchema.shape,
    launch: z.number(),
    agent: z.string().optional(),
    /** Who may do it, `agent` first, where that is not `chainFor` of it. */
    chain: z.array(z.string()).optional(),
    paths: z.array(z.string()).optional(),
    over,
  }),
  message('slot.spending', { ...ticketSchema.shape, usage: usageSchema }),
  message('slot.free', {
    ...ticketSchema.shape,
    usage: usageSchema.optional(),
    pause: z.object({ provider: z.string().optional() }).optional(),
  }),
  /** By a member that thought about a worker's question, and holds no slot. */
  message('spending.added', { usage: usageSchema }),
  /** The task needs neither slot nor lock any more. */
  message('lock.free', ticketSchema.shape),
  /** The task keeps or gets its lock, and needs no slot for now, as when a person has it. */
  message('lock.hold', { ...ticketSchema.shape, launch: z.number(), paths: z.array(z.string()).optional(), over }),
  message('limits.set', { budget: budgetSchema.optional(), concurrency: z.number().optional() }),
  heldSchema,
  resumedSchema,
  /** A person's word that the run is to try its paused agents again. */
  message('pauses.lifted', {}),
  message('plan.ended', {}),
]);
export type AdmissionMail = z.infer<typeof admissionMailSchema>;

export const offerSchema = z.object({
  index: z.number(),
  commit: z.string(),
  /** Counts the task's offers. Word of an earlier one may still be on its way. */
  id: z.number().optional(),
  /** Set until its review has passed. A `slow` one has outlasted a merged check. */
  review: z.enum(['open', 'slow']).optional(),
  /** The very changes that must land before it. */
  after: z.array(unlandedSchema).optional(),
});
export type Offer = z.infer<typeof offerSchema>;

export const repairSchema = z.object({
  index: z.number(),
  failure: failureSchema,
  work: workSchema.optional(),
  mends: z.number().nullable().optional(),
  paths: z.array(z.string()).optional(),
});
export type Repair = z.infer<typeof repairSchema>;

export const integrationSchema = z.object({
  evidence,
  blob: z.string().optional(),
  failure: failureSchema.optional(),
  /** Absent from a failure that no task is to blame for. */
  repair: repairSchema.optional(),
});
export type Integration = z.infer<typeof integrationSchema>;

export const mergeOutcomeSchema = z.object({
  /** How many of the offers, from the first on, went into the candidate. */
  tried: z.number(),
  failure: failureSchema.optional(),
  /** The tasks of a group that the failure goes back to, each with its own part of what a check rewrote. */
  blamed: z.array(z.object({ index: z.number(), rewritten: z.string().optional() })).optional(),
  head: z.string(),
  landed: z.array(z.object({ index: z.number(), commit: z.string().nullable(), evidence })),
  /** Of the checks that are no one task's own. */
  shared: evidence,
  /** Where the head was the last, and has passed all that integration checks. */
  integration: integrationSchema.optional(),
});
export type MergeOutcome = z.infer<typeof mergeOutcomeSchema>;

export const queueMailSchema = z.discriminatedUnion('type', [
  message('queue.open', { standards: standardsSchema }),
  message('change.offered', { ...offerSchema.shape, task: z.string() }),
  message('change.reviewed', { ...task, id: z.number() }),
  /** The change of that `dependency` on which the offer stands has landed. */
  message('change.grounded', { ...task, id: z.number(), dependency: z.number() }),
  message('change.recalled', task),
  message('queue.integrate', {}),
  message('queue.update', updateSchema.shape),
  message('queue.resume', {}),
  message('queue.halt', {}),
  message('plan.ended', {}),
  message('merge.done', { job, ...mergeOutcomeSchema.shape }),
  message('publish.done', { job, refusal: z.string().optional() }),
  message('integrate.done', { job, ...integrationSchema.shape }),
  message('update.done', { job, head: z.string(), repairs: z.array(repairSchema), upstream: z.string().optional() }),
  jobFailedSchema,
]);
export type QueueMail = z.infer<typeof queueMailSchema>;

export const runMailSchema = z.discriminatedUnion('type', [
  message('run.start', {}),
  message('run.approve', { waitId }),
  message('run.reject', { reason: z.string(), waitId }),
  message('clock.done', { job }),
  message('prepare.done', {
    job,
    evidence,
    red: z.array(checkSchema),
    baseline: z.string().optional(),
    why: z.string().optional(),
  }),
  jobFailedSchema,
  /** With `command` or `junit` the first red check is changed and tried again; with neither, only integration requires it. */
  message('baseline.decided', { command: z.string().optional(), junit: z.string().optional(), waitId }),
  message('report', {
    ...task,
    state: z.enum(['open', 'accepted', 'failed', 'blocked', 'cancelled']),
    reason: z.string().optional(),
    remaining: z.array(z.string()).optional(),
    /** For a leaf: how many of its mission's steers it has followed, and the agents that wrote its change. */
    heard: z.number().optional(),
    writers: z.array(z.string()).optional(),
  }),
  message('queue.moved', { head: z.string() }),
  message('queue.stuck', { reason: z.string() }),
  message('queue.integrated', integrationSchema.shape),
  /** With `failure`, a merge into a published branch could not be made. */
  message('queue.updated', { repairs: z.array(repairSchema), failure: failureSchema.optional() }),
  message('run.resume', {}),
  message('run.steer', { steer: steerSchema }),
  message('run.update', updateSchema.shape),
  message('run.cancel', { reason: z.string() }),
]);
export type RunMail = z.infer<typeof runMailSchema>;

export const toAssignment = (to: Identity, event: AssignmentMail): Effect => mail(to, event);
export const toAdmission = (plan: Plan, event: AdmissionMail): Effect => mail(plan.admission, event);
export const toQueue = (plan: Plan, event: QueueMail): Effect => mail(plan.queue, event);
export const toDispatcher = (plan: Plan, event: RunMail): Effect => mail(plan.dispatcher, event);
