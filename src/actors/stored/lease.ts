// The record that says which host is the router, and how far it has dealt with the mail log.
import { z } from 'zod';
import type { Bus } from '../../bus/bus.js';
import type { Found } from '../../bus/store.js';
import { codeOf, messageOf } from '../../common/errors.js';
import { identitySchema } from '../identity.js';

/** A receiver whose mail waits in the log, between two places. With `all`, it stands for every part at its address. */
const parkedSchema = z.object({
  identity: identitySchema,
  from: z.number(),
  to: z.number().default(0),
  all: z.boolean().optional(),
});
export type Parked = z.infer<typeof parkedSchema>;

const progressSchema = z.object({
  /** The turns for all mail up to this place are committed, but for that of the parked. */
  floor: z.number(),
  /** When the server stored the latest mail that was read. */
  readUntil: z.number().optional(),
  /** They are stopped or have halted, or no host has their machine. */
  parked: z.array(parkedSchema),
  stopped: z.array(z.string()),
});
export type Progress = z.infer<typeof progressSchema>;

export const LEASE_KEY = 'router';
export const leaseSchema = progressSchema.extend({ host: z.string() });
export type Lease = z.infer<typeof leaseSchema>;
export const FIRST_LEASE: Lease = { floor: 0, parked: [], stopped: [], host: '' };

/** A damaged lease is kept in the archive. The log can be read again from its start, since receivers know repeats. */
export async function readLease(bus: Bus): Promise<Found<Lease>> {
  try {
    return await bus.store.confirm(LEASE_KEY, leaseSchema);
  } catch (error) {
    if (codeOf(error) !== 'damaged-record') throw error;
    const { value: text, revision } = await bus.store.read(LEASE_KEY);
    await bus.archive.put(`damaged.${LEASE_KEY}.${revision}`, { text });
    const cause = messageOf(error).replace(/ It was left.*/, '');
    bus.warn(`${cause} It was archived and is made anew, so a member that was paused takes mail again.`);
    return { value: undefined, revision };
  }
}
