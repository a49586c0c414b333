import { z } from 'zod';
import { FORMAT } from '../../bus/stored.js';
import { type Identity, identitySchema, keyOf } from '../identity.js';

/** Actors inside a machine are named by the ids that lead to them; the machine itself by none. */
const actorPath = z.array(z.string());

const timerSchema = z.object({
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

/** When a machine's next timer is due, and whether something that it invoked is under way. */
export function alarmIn({ timers, invocations }: Memory): { due?: number; busy: boolean } {
  const due = timers.reduce((earliest, timer) => Math.min(earliest, timer.due), Infinity);
  return { due: timers.length > 0 ? due : undefined, busy: Object.keys(invocations).length > 0 };
}

/** Names one turn: the host that took it, and which of that host's turns it was. */
export const stampSchema = z.object({ host: z.string(), n: z.number() });
export type Stamp = z.infer<typeof stampSchema>;

/** A machine after its latest turn. */
export const recordSchema = z.object({
  format: z.number().default(1),
  identity: identitySchema,
  machine: z.string(),
  /** Of the machine's code. */
  version: z.number().default(0),
  /** Counts its records, and so says which of two is the later wherever they are kept. */
  turn: z.number().default(0),
  stamp: stampSchema.optional(),
  memory: memorySchema,
  /** The place in the mail log up to which its mail has been taken, and when the server stored the latest of that. */
  cursor: z.number(),
  cursorTime: z.number().optional(),
  /** The last number taken from each recent sender, the most recent last. */
  seen: z.array(z.tuple([z.string(), z.number()])),
  /** Whether older senders have been moved to records of their own. */
  spilled: z.boolean(),
  /** How many effects it has asked for in its life. They are numbered by it. */
  sent: z.number(),
  at: z.string(),
  /** A part that expects no more mail. Its record is kept in the archive. */
  finished: z.boolean().optional(),
});
export type ActorRecord = z.infer<typeof recordSchema>;

/** A record as the router handles it: only the machine looks into its memory, so that stays JSON. */
export type PackedRecord = Omit<ActorRecord, 'memory' | 'format'> & { memory: string };

export function packed({ memory, format: _, ...rest }: ActorRecord): PackedRecord {
  return { ...rest, memory: JSON.stringify(memory) };
}

export function recordText({ memory, ...rest }: PackedRecord): string {
  return `{"format":${FORMAT},"memory":${memory},${JSON.stringify(rest).slice(1)}`;
}

export function recordKey(identity: Identity): string {
  return `actor.${keyOf(identity)}`;
}
