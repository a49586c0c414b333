// What a run's machines announce. Each is kept in the run's journal, from which every view of the run is built.

import { z } from 'zod';
import { announcement, type Effect } from '../actors/effects.js';
import { usageSchema } from '../common/usage.js';
import { cautionSchema } from '../evidence/caution.js';
import { evidenceSchema } from '../evidence/evidence.js';
import { forgeStandingSchema } from './escort/standing.js';
import { agentChangeSchema } from './fallback.js';
import { goalStates, proposalSchema } from './goal/protocol.js';
import { modeSchema } from './mode.js';
import { holderSchema, message, steerSchema } from './step.js';

export const taskStates = [
  'pending',
  'running',
  'produced',
  'verified',
  'accepted',
  'waiting',
  'failed',
  'blocked',
  'cancelled',
] as const;
export type TaskState = (typeof taskStates)[number];

export const runStates = ['running', 'waiting', 'accepted', 'failed', 'cancelled'] as const;
export type RunState = (typeof runStates)[number];

/** What holds a task or a run up. */
export const holdSchema = z.enum([
  'dependencies',
  'slot',
  'host',
  'lock',
  'provider',
  'budget',
  'day',
  'leaves',
  'review',
  'merge',
  'approval',
  'answer',
  'loan',
  'repeat',
  'baseline',
  'branch',
  'amendment',
  'handback',
]);
export type Hold = z.infer<typeof holdSchema>;

/** What has come of a steer. `steering/words.ts` puts each in words. */
const fateSchema = z.enum(['kept', 'sent', 'live', 'restarted', 'rework', 'leaves', 'recalled', 'late', 'refused']);
export type Fate = z.infer<typeof fateSchema>;

/** `waitId` tells what a person is asked to judge from whatever takes its place. */
const wait = { reason: z.string().optional(), waitsFor: holdSchema.optional(), waitId: z.string().optional() };
const ofPlan = { run: z.string(), plan: z.string() };
const ofTask = { ...ofPlan, index: z.number(), task: z.string(), owner: z.string() };
const evidence = z.array(evidenceSchema);

export const listedTaskSchema = z.object({
  index: z.number(),
  id: z.string(),
  owner: z.string(),
  description: z.string(),
  dependsOn: z.array(z.number()),
  landsWith: z.array(z.string()).optional(),
  carried: z.boolean().optional(),
});
export type ListedTask = z.infer<typeof listedTaskSchema>;

/** One job's check that has been at one stage for a while. It is a task's, or that of the whole work `on` a commit. */
const checkUnderWaySchema = z.object({
  job: z.string(),
  task: z.string().optional(),
  on: z.enum(['base', 'merge', 'head']).optional(),
  /** `preparing` is the install and the build, and has no command. `waiting` is for other checks to end. */
  stage: z.enum(['preparing', 'waiting', 'running']),
  command: z.string().optional(),
  since: z.string(),
});
export type CheckUnderWay = z.infer<typeof checkUnderWaySchema>;

/** When a piece of work began, and in which process. It ended at the time of the event that has this. */
const timingSchema = z.object({ since: z.string(), host: z.string(), pid: z.number() });
export type Timing = z.infer<typeof timingSchema>;

/** The step of a task that a piece of work belongs to. */
const stepSchema = z.object({ plan: z.string(), index: z.number(), attempt: z.number() });
export type OfStep = z.infer<typeof stepSchema>;

/** Paths that a task has gained. `from` is the member who lent them. */
export const claimFields = {
  run: z.string(),
  task: z.string(),
  owner: z.string(),
  paths: z.array(z.string()),
  from: z.string().optional(),
};

export const runEventSchema = z.discriminatedUnion('type', [
  message('run.started', {
    ...ofPlan,
    project: z.string(),
    branch: z.string().nullable(),
    base: z.string().nullable(),
    head: z.string().nullable(),
    mode: modeSchema.optional(),
  }),
  /** Some of a plan's `count` tasks. With `mission`, they are the leaves of that task. */
  message('run.tasks', {
    ...ofPlan,
    mission: z.string().optional(),
    count: z.number(),
    tasks: z.array(listedTaskSchema),
  }),
  z.object({
    type: z.enum(runStates.map((state) => `run.${state}` as const)),
    ...ofPlan,
    ...wait,
  }),
  /** How far a goal, or an amendment of the plan `amends`, has come towards the plan `yields`. */
  z.object({
    type: z.enum(goalStates.map((state) => `goal.${state}` as const)),
    ...ofPlan,
    yields: z.string(),
    amends: z.string().optional(),
    text: z.string(),
    ...wait,
    proposal: proposalSchema.optional(),
    warning: z.string().optional(),
  }),
  /** One of the run's machines cannot go on, or does again. With no `part`, it is not known which. */
  z.object({
    type: z.enum(['machine.halted', 'machine.resumed']),
    ...ofPlan,
    member: z.string(),
    part: z.string().optional(),
    /** When the machine was last found halted, which pairs the two. */
    since: z.number().optional(),
    reason: z.string().optional(),
  }),
  message('run.overdue', { ...ofPlan, missing: z.array(z.string()) }),
  /** `blob` holds all of the evidence; `evidence` is what failed, or as much as fits. */
  message('run.checked', {
    ...ofPlan,
    on: z.enum(['base', 'head']),
    passed: z.boolean(),
    evidence,
    blob: z.string().optional(),
  }),
  message('check.started', { run: z.string(), ...checkUnderWaySchema.shape }),
  /** A host that sends traces adds `timed`, and says this of quick checks too. */
  message('check.ended', {
    run: z.string(),
    job: z.string(),
    timed: timingSchema
      .extend({
        ...checkUnderWaySchema.pick({ on: true, stage: true }).shape,
        step: stepSchema.optional(),
        /** It looks for cautions, so a failure is no verdict on the work. */
        isProbe: z.boolean().optional(),
        exitCode: z.number().nullable().optional(),
      })
      .optional(),
  }),
  message('branch.moved', { ...ofPlan, head: z.string() }),
  z.object({
    type: z.enum(taskStates.map((state) => `task.${state}` as const)),
    ...ofTask,
    attempts: z.number(),
    commit: z.string().nullable(),
    ...wait,
    /** The ref under which its latest files are kept. */
    saved: z.string().optional(),
    remaining: z.array(z.string()).optional(),
    /** The agent that is at work on it, or was last. */
    agent: z.string().optional(),
    holder: holderSchema.optional(),
    /** Absent where it is as before. */
    evidence: evidence.optional(),
    /** They come with `evidence`, if there are any. */
    cautions: z.array(cautionSchema).optional(),
  }),
  /** A later one for the same steer takes the place of an earlier one. `reason` is why it was late or refused. */
  message('steer.noted', { ...ofTask, steer: steerSchema, fate: fateSchema, reason: z.string().optional() }),
  message('attempt.failed', {
    ...ofTask,
    attempt: z.number(),
    agent: z.string().optional(),
    reason: z.string(),
    saved: z.string().optional(),
    evidence,
  }),
  /** With no `index`, the call is no step of a task, but a planner's or a member's thinking. */
  message('agent.changed', {
    ...ofTask,
    index: z.number().optional(),
    task: z.string().optional(),
    attempt: z.number().optional(),
    ...agentChangeSchema.shape,
  }),
  /** An agent was stopped as stalled. With `index`, it was at a step of that task. */
  message('agent.stalled', {
    run: z.string(),
    plan: z.string().optional(),
    index: z.number().optional(),
    task: z.string().optional(),
    member: z.string(),
    role: z.string(),
    agent: z.string(),
    attempt: z.number().optional(),
    reason: z.string(),
  }),
  /** One call of an agent has ended. Only a host that sends traces says so. `usage.counted` counts the same tokens. */
  message('agent.called', {
    run: z.string(),
    ...timingSchema.shape,
    step: stepSchema.optional(),
    task: z.string().optional(),
    member: z.string(),
    role: z.string(),
    agent: z.string(),
    use: z.string(),
    model: z.string().optional(),
    ending: z.string(),
    usage: usageSchema,
  }),
  /** A later count with the same `launch` takes the place of an earlier one. */
  message('usage.counted', {
    run: z.string(),
    launch: z.string(),
    task: z.string().optional(),
    member: z.string(),
    attempt: z.number().optional(),
    role: z.string(),
    agent: z.string(),
    usage: usageSchema,
  }),
  message('path.claimed', claimFields),
  /** How it stands on the forge. It may come before the run has started, and after it has ended. */
  message('forge.noted', { run: z.string(), ...forgeStandingSchema.shape }),
]);
export type RunEvent = z.infer<typeof runEventSchema>;

export const RUN_ENDINGS: ReadonlySet<string> = new Set<RunEvent['type']>([
  'run.accepted',
  'run.failed',
  'run.cancelled',
]);

/** The journal that lists a team's runs. */
export const RUNS_JOURNAL = 'runs';

export function runJournal(run: string): string {
  return `run-${run}`;
}

export function announce(event: RunEvent): Effect {
  return announcement(event, runJournal(event.run), ...(event.type === 'run.started' ? [RUNS_JOURNAL] : []));
}
