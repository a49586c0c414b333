import { z } from 'zod';
import type { Plan } from '../plan.js';
import {
  type Integration,
  type MergeOutcome,
  type Offer,
  offerSchema,
  type Standards,
  standardsSchema,
} from '../protocol.js';

export const LARGEST_BATCH = 16;

export interface Queue {
  /** What new work starts from. The ref follows this record, never the other way round. */
  head: string;
  /** Where the ref stands. It lags while the head holds a merge from the user's branch that is not checked yet. */
  published: string;
  standards: Standards;
  accepted: number[];
  ready: Offer[];
  /** The offers that are being tried, and how many the next try may take. */
  batch: Offer[];
  batchSize: number;
  jobs: number;
  /** Decided, and waiting for the ref to move. */
  landing?: MergeOutcome;
  integration?: Integration;
  /** The commands that have passed on the head's very tree. */
  passed: string[];
  wantsIntegration: boolean;
  wantsUpdate?: string;
  /** The commit of the user's that was last merged in. */
  upstream?: string;
}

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
    passed: [],
    wantsIntegration: false,
  };
}

const onHead = { plan: z.string(), head: z.string() };

export const queueOrders = {
  merge: z.object({
    ...onHead,
    offers: z.array(offerSchema),
    accepted: z.array(z.number()),
    standards: standardsSchema,
  }),
  publish: z.object({ ...onHead, from: z.string() }),
  integrate: z.object({
    ...onHead,
    standards: standardsSchema,
    passed: z.array(z.string()),
    upstream: z.string().optional(),
  }),
  update: z.object({ ...onHead, commit: z.string() }),
};
export type QueueOrder<Type extends keyof typeof queueOrders> = z.infer<(typeof queueOrders)[Type]>;

/** What others may read of a queue's stored state. */
export const queueStateSchema = z.object({ head: z.string(), standards: standardsSchema });
