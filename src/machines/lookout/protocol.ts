// What the lookout, its poll and the escorts say to each other.
import { z } from 'zod';
import type { Identity } from '../../actors/identity.js';
import { briefSchema, ciSchema } from '../escort/protocol.js';
import { troubleSchema } from '../escort/standing.js';
import { QUEUE } from '../plan.js';
import { jobFailedSchema, message } from '../step.js';

/** Each escort is a part of it, as each plan's queue is. */
export const LOOKOUT: Identity = { address: QUEUE };

/** No command drives it, so only a serving host polls. */
export const LOOKOUT_SCOPE = 'forge';

const tips = z.record(z.string(), z.string());

/** What an escort last saw, of the things whose change it wants to hear of. */
export const watchSchema = z.object({
  run: z.string(),
  numbers: z.array(z.number()),
  tips,
  ci: z.object({ commit: z.string(), state: ciSchema }).optional(),
  /** It is at work on an issue that has no pull request yet. */
  isBusy: z.boolean(),
  /** While it wants the turn to merge, or has it. */
  ticket: z.number().optional(),
});
export type Watch = z.infer<typeof watchSchema>;

export const pollOrderSchema = z.object({
  cursor: z.string().optional(),
  numbers: z.array(z.number()),
  branches: z.array(z.string()),
  /** Those whose statuses are read. */
  commits: z.array(z.string()),
  busy: z.number(),
  /** A labelled issue may be waiting, though the forge shows no change. */
  hasBacklog: z.boolean(),
  /** What went wrong last time, which a person has been told. */
  told: z.string().optional(),
});
export type PollOrder = z.infer<typeof pollOrderSchema>;

export const newsSchema = z.object({
  cursor: z.string(),
  /** By number, of those that were asked for and may have changed. */
  stamps: z.record(z.string(), z.string()),
  tips,
  ci: z.record(z.string(), ciSchema),
  taken: z.array(z.object({ run: z.string(), brief: briefSchema })),
  hasBacklog: z.boolean(),
  /** The forge counts requests. */
  isRationed: z.boolean(),
});
export type News = z.infer<typeof newsSchema>;

/** With neither news nor trouble, there is nothing to look out for. */
export const pollReportSchema = z.object({
  pollMs: z.number().optional(),
  news: newsSchema.optional(),
  trouble: troubleSchema.optional(),
});
export type PollReport = z.infer<typeof pollReportSchema>;

export const lookoutMailSchema = z.discriminatedUnion('type', [
  /** A host has begun to serve, and anything may have happened while none did. */
  message('host.serving', {}),
  message('watch.set', { watch: watchSchema }),
  message('watch.ended', { run: z.string() }),
  message('poll.done', { job: z.string(), ...pollReportSchema.shape }),
  jobFailedSchema,
]);
export type LookoutMail = z.infer<typeof lookoutMailSchema>;
