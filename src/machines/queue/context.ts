import { z } from 'zod';
import type { Plan } from '../plan.js';
import { integrationSchema, mergeOutcomeSchema, offerSchema, updateSchema } from '../protocol.js';
import { needsWorktree } from '../staffing.js';
import { standardsSchema } from '../step.js';

export const LARGEST_BATCH = 16;

export const queueSchema = z.object({
  /** What new work starts from. The ref follows this record, never the other way round. */
  head: z.string(),
  /** Where the ref stands. It lags while the head holds a merge from the user's branch that is not checked yet. */
  published: z.string(),
  standards: standardsSchema,
  accepted: z.array(z.number()),
  ready: z.array(offerSchema),
  /** The offers that are being tried, and how many the next try may take. */
  batch: z.array(offerSchema),
  batchSize: z.number(),
  jobs: z.number(),
  /** The job under way was stopped, so its outcome judges nothing. */
  isStopped: z.boolean().optional(),
  /** It has passed on the present head, and waits for a review. */
  checked: mergeOutcomeSchema.optional(),
  /** Decided, and waiting for the ref to move. */
  landing: mergeOutcomeSchema.optional(),
  integration: integrationSchema.optional(),
  /** The integration that the head passed as it landed. It serves once. */
  cleared: integrationSchema.optional(),
  wantsIntegration: z.boolean(),
  wantsUpdate: z.string().optional(),
  shared: updateSchema.shape.shared,
  /** Why the last update could not be made. */
  updateFailure: z.string().optional(),
  /** The commit of the user's that was last merged in. */
  upstream: z.string().optional(),
  /** It has begun no job since its plan ended. */
  ended: z.boolean().optional(),
});
export type Queue = z.infer<typeof queueSchema>;

export function newQueue({ stored }: Plan): Queue {
  const head = stored.git?.start ?? '';
  const standards = { checks: [], deferred: [] };
  return {
    head,
    published: head,
    standards,
    accepted: stored.carried,
    ready: [],
    batch: [],
    batchSize: LARGEST_BATCH,
    jobs: 0,
    wantsIntegration: false,
    upstream: stored.amended?.upstream,
  };
}

/** Whether no other task has a change to offer, or a check that must wait for its work. */
export function isLastBatch(plan: Plan, { accepted, batch }: Queue): boolean {
  const landed = new Set([...accepted, ...batch.map(({ index }) => index)]);
  return plan.tasks.every((task, index) => landed.has(index) || !needsWorktree(task));
}

const onHead = { plan: z.string(), head: z.string() };
const ofWhole = { ...onHead, standards: standardsSchema, upstream: z.string().optional() };

export const queueOrders = {
  merge: z.object({
    ...ofWhole,
    offers: z.array(offerSchema),
    accepted: z.array(z.number()),
    isLast: z.boolean().optional(),
  }),
  publish: z.object({ ...onHead, from: z.string() }),
  integrate: z.object(ofWhole),
  update: z.object({ ...onHead, ...updateSchema.shape }),
};
export type QueueOrder<Type extends keyof typeof queueOrders> = z.infer<(typeof queueOrders)[Type]>;
