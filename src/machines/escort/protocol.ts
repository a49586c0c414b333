// What an escort, its jobs and a person say to each other.
import { z } from 'zod';
import type { Identity } from '../../actors/identity.js';
import { budgetSchema } from '../../contract/model.js';
import { QUEUE } from '../plan.js';
import { jobFailedSchema, message } from '../step.js';
import { issueLinkSchema, pullRequestSchema, troubleSchema, verdictsSchema } from './standing.js';

const PART = 'escort_';

export function escortOf(run: string): Identity {
  return { address: QUEUE, part: PART + run };
}

/** The run of the escort that has this part, if it is one. */
export function escortedIn(part: string | undefined): string | undefined {
  return part?.startsWith(PART) ? part.slice(PART.length) : undefined;
}

/** Not the run's own, so that a command which drives the run does not speak on the forge unasked. */
export function escortScope(run: string): string {
  return `forge-${run}`;
}

/** What an escort is told once, at its start. */
export const briefSchema = z.object({
  /** The repository to which its numbers belong. */
  forge: z.string(),
  /** The branch that the pull request is opened against. */
  base: z.string(),
  issue: issueLinkSchema.optional(),
  /** The putting on of a label that started it, where no person typed a command. */
  labelling: z.object({ id: z.string(), label: z.string(), at: z.string() }).optional(),
  yes: z.boolean().optional(),
  limits: z
    .object({ agent: z.string().optional(), budget: budgetSchema.optional(), concurrency: z.number().optional() })
    .optional(),
});
export type Brief = z.infer<typeof briefSchema>;

const verbSchema = z.enum(['approve', 'reject', 'retry', 'cancel', 'answer']);
export const ciSchema = z.enum(['none', 'pending', 'green', 'red']);
export type Ci = z.infer<typeof ciSchema>;

/** A writer's comment. Its text stays on the forge, where a job reads it. */
const wordSchema = z.object({
  id: z.string(),
  verb: verbSchema,
  /** It only agrees, or thanks. `isYes`: it agrees. */
  isConsent: z.boolean(),
  isYes: z.boolean().optional(),
  /** It was there before the work was asked for. */
  isEarly: z.boolean().optional(),
  /** The key of the last question that was posted above it. */
  follows: z.string().optional(),
});
export type Word = z.infer<typeof wordSchema>;

/** One of the forge's. `isTakenIn`: the run's head has its commits. `isRewound`: it has lost some since it was last seen. */
const branchSchema = z.object({
  name: z.string(),
  tip: z.string(),
  isTakenIn: z.boolean(),
  isRewound: z.boolean().optional(),
});
export type Branch = z.infer<typeof branchSchema>;

/** How the run and the forge stand. */
export const sightSchema = z.object({
  rules: z.object({
    isServed: z.boolean(),
    yes: z.boolean(),
    mayMerge: z.boolean(),
    rounds: z.number(),
    pollMs: z.number(),
  }),
  at: z.number(),
  /** Only until there is a pull request. `text` is a digest, and `isVouched` says that a writer has stood for it. */
  issue: z.object({ isWanted: z.boolean(), text: z.string(), isVouched: z.boolean() }).optional(),
  run: z
    .object({
      status: z.enum(['running', 'waiting', 'accepted', 'failed', 'cancelled']),
      /** Absent while it has changed nothing. */
      head: z.string().optional(),
      /** The key of the last round that it was given. */
      round: z.string().optional(),
      /** What it needs a person for. */
      matters: z.array(z.object({ key: z.string(), isPlan: z.boolean() })),
    })
    .optional(),
  pull: pullRequestSchema.optional(),
  branch: branchSchema.optional(),
  base: branchSchema.optional(),
  /** The definitions of CI that a push would change. `key` stands for their content. */
  ciFiles: z.object({ key: z.string(), paths: z.array(z.string()) }).optional(),
  /** These two are of the branch's tip. */
  ci: ciSchema,
  isApproved: z.boolean(),
  ...verdictsSchema.shape,
  /** The last approval, where only its being of an earlier commit keeps the tip from being approved. */
  staleApproval: z.string().optional(),
  /** The key of the last question that was posted, which is the one that a comment would answer. */
  asked: z.string().optional(),
  /** Those that it has not dealt with, oldest first. */
  words: z.array(wordSchema),
});
export type Sight = z.infer<typeof sightSchema>;

/** One turn of the owners at comments and red CI. `takeBack` names CI definitions whose change was refused. */
export const roundSchema = z.object({
  key: z.string(),
  words: z.array(z.string()),
  redAt: z.string().optional(),
  takeBack: z.array(z.string()).optional(),
});
export type Round = z.infer<typeof roundSchema>;

/** What an escort itself asks a person. */
export const questionSchema = z.object({
  kind: z.enum(['edited', 'ci-files', 'rounds']),
  key: z.string(),
  reason: z.string(),
});
export type Question = z.infer<typeof questionSchema>;

export const actSchema = z.discriminatedUnion('type', [
  message('start', { text: z.string() }),
  /** With no `own`, it is the run's matter. `about` is the digest of the issue, or the head, that it is about. */
  message('ask', { key: z.string(), own: questionSchema.optional(), about: z.string().optional() }),
  /** With no `word`, a plan is approved unseen. */
  message('obey', { key: z.string(), word: z.string().optional() }),
  message('takeIn', {
    branch: z.string(),
    commit: z.string(),
    since: z.string().optional(),
    base: z.string().optional(),
  }),
  message('publish', { head: z.string(), onto: z.string().optional() }),
  message('rework', { round: roundSchema }),
  message('reply', { round: roundSchema }),
  message('merge', { head: z.string() }),
  /** Says that an approval is of an earlier commit. */
  message('remind', { key: z.string(), head: z.string() }),
  message('tell', { key: z.string(), text: z.string() }),
  /** With `hasResult`, the run has ended by itself, and says how. */
  message('end', { reason: z.string(), hasResult: z.boolean().optional() }),
]);
export type Act = z.infer<typeof actSchema>;

const whereabouts = { run: z.string(), brief: briefSchema, pull: z.number().optional() };
export const lookOrderSchema = z.object({ ...whereabouts, heard: z.array(z.string()), tip: z.string().optional() });
export type LookOrder = z.infer<typeof lookOrderSchema>;
export const actOrderSchema = z.object({
  ...whereabouts,
  round: z.string().optional(),
  /** The time of the sight from which the act follows. */
  seenAt: z.number().optional(),
  act: actSchema,
});
export type ActOrder = z.infer<typeof actOrderSchema>;

export const actReportSchema = z.object({
  /** Comments that went into the goal. */
  heard: z.array(z.string()).optional(),
  pull: pullRequestSchema.optional(),
  /** What it was to act on had changed, so it did nothing. */
  isOvertaken: z.boolean().optional(),
  /** It was not done, as it takes another look first. It may well be chosen again. */
  isOutdated: z.boolean().optional(),
});
export type ActReport = z.infer<typeof actReportSchema>;

const outcome = { job: z.string(), trouble: troubleSchema.optional() };

export const escortMailSchema = z.discriminatedUnion('type', [
  /** Begins it. To one that has begun it says that a person wants the pull request brought up to date. */
  message('escort.open', { brief: briefSchema }),
  /** Something may have changed. */
  message('escort.nudge', {}),
  /** From the terminal, on the question with that key. */
  message('escort.rule', { key: z.string(), isApproved: z.boolean() }),
  /** From the lookout: no other escort merges until it gives up that ticket. */
  message('escort.turn', { ticket: z.number() }),
  message('escort.close', { reason: z.string() }),
  message('look.done', { ...outcome, sight: sightSchema.optional() }),
  message('act.done', { ...outcome, ...actReportSchema.shape }),
  jobFailedSchema,
]);
export type EscortMail = z.infer<typeof escortMailSchema>;
