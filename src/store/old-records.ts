// What the server holds only in case something is repeated.
import { dropMarks, MAIL_RETENTION_MS } from '../actors/router/upkeep.js';
import type { Bus } from '../bus/bus.js';

/** What the server stores for the mark of a removed record, beside its key. */
const MARK_BYTES = 90;

/** A time before which all mail has been handled and trimmed, so that nothing from before it can be repeated. */
export async function settledBefore(bus: Bus): Promise<number> {
  return Math.min(Date.now() - MAIL_RETENTION_MS, (await bus.extent('mail')).times?.oldest ?? Number.POSITIVE_INFINITY);
}

/** Removes the marks of removed records, and the parcels of large turns that a crash left. Resolves with their sizes. */
export async function removeOldRecords(bus: Bus, before: number): Promise<number[]> {
  const marks = (await dropMarks(bus)).map((key) => key.length + MARK_BYTES);
  return [...marks, ...(await removeOldParcels(bus, before))];
}

async function removeOldParcels({ blobs }: Bus, before: number): Promise<number[]> {
  const old = await blobs.list('outbox-', before);
  for (const name of old.keys()) await blobs.remove(name);
  return [...old.values()];
}
