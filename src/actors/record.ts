import { z } from 'zod';
import { effectSchema } from './effects.js';
import { type Identity, identitySchema, keyOf } from './identity.js';

/** Actors inside a machine are named by the ids that lead to them; the machine itself by none. */
const actorPath = z.array(z.string());

export const timerSchema = z.object({
  id: z.string(),
  due: z.number(),
  source: actorPath,
  target: actorPath,
  event: z.looseObject({ type: z.string() }),
});
export type Timer = z.infer<typeof timerSchema>;

/** A machine at rest: all that is needed to go on with it. */
export const memorySchema = z.object({
  snapshot: z.looseObject({ value: z.unknown(), context: z.unknown(), children: z.record(z.string(), z.unknown()) }),
  timers: z.array(timerSchema),
  /** The key of each promise or other actor that is under way, by its path as JSON. */
  invocations: z.record(z.string(), z.string()),
  /** The `after` timers and invocations that its states declared, to tell what later code has added. */
  declared: z.array(z.string()).optional(),
});
export type Memory = z.infer<typeof memorySchema>;

export const outboxSchema = z.object({ effects: z.array(effectSchema) });

/** What one turn stores. Writing it is the turn's commit, and the revision that the write requires is the fence. */
export const recordSchema = z.object({
  format: z.number().default(1),
  identity: identitySchema,
  machine: z.string(),
  /** Of the machine's code. */
  version: z.number().default(0),
  /** Counts its records, and so says which of two is the later wherever they are kept. */
  turn: z.number().default(0),
  memory: memorySchema,
  /** The place in the mail log up to which its mail has been taken, and when the server stored the latest of that. */
  cursor: z.number(),
  cursorTime: z.number().optional(),
  /** The last number taken from each recent sender, the most recent last. */
  seen: z.array(z.tuple([z.string(), z.number()])),
  /** Whether older senders have been moved to records of their own. */
  spilled: z.boolean(),
  /** How many effects it has asked for in its life, those in the outbox included. They are numbered by it. */
  sent: z.number(),
  at: z.string(),
  /** The last turn's effects, or the name of the blob that holds them. */
  outbox: z.union([outboxSchema, z.object({ blob: z.string() })]),
  /** The turn took no mail, so no repeat of mail will tell a later host that its outbox may be unsent. */
  unprompted: z.boolean(),
  /** How the last turn changed its entries in the index of who must be woken. */
  alarms: z.object({ set: z.array(z.string()), clear: z.array(z.string()) }),
  /** The keys of the jobs whose outcomes the last turn took. */
  endedJobs: z.array(z.string()).optional(),
  /** A part's record that replaced none in the hot state. No revision fenced it, so it counts only if the archive has no later one. */
  unfenced: z.boolean().optional(),
  /** It goes to the archive once its outbox is out. */
  finished: z.boolean().optional(),
});
export type ActorRecord = z.infer<typeof recordSchema>;

export function recordKey(identity: Identity): string {
  return `actor.${keyOf(identity)}`;
}
