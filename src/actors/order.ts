// What a host is asked for one turn of a machine, and what it answers.
import { z } from 'zod';
import { effectSchema } from './effects.js';
import { identitySchema } from './identity.js';
import { mailSchema } from './mail.js';
import { stampSchema } from './stored/record.js';

export const orderSchema = z.object({
  /** The place at which the router's term began, and which of its orders this is. A host passes over one that is late. */
  term: z.number(),
  n: z.number(),
  identity: identitySchema,
  machine: z.string(),
  /** What it begins as, if it has no `before`. */
  input: z.unknown().optional(),
  before: z.object({ memory: z.string(), version: z.number(), stamp: stampSchema.optional() }).optional(),
  /** None, to fetch what something that it invoked has done to it. */
  mail: z.array(mailSchema),
});
export type Order = z.infer<typeof orderSchema>;

const turnSchema = z.object({
  stamp: stampSchema,
  version: z.number(),
  /** As JSON. */
  memory: z.string(),
  effects: z.array(effectSchema),
  /** The mail that it could not take, by its index in the order. */
  refused: z.array(z.object({ index: z.number(), reason: z.string() })),
  due: z.number().optional(),
  busy: z.boolean(),
  finished: z.boolean(),
});
export type Turn = z.infer<typeof turnSchema>;

/** `halted` says why it cannot go on, and the mail then waits. `stillborn` says why it cannot start. */
export const resultSchema = z.union([
  turnSchema,
  z.object({ halted: z.string() }),
  z.object({ stillborn: z.string() }),
]);
export type Result = z.infer<typeof resultSchema>;
