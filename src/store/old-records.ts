// What the server holds only in case something is repeated.
import { recordSchema } from '../actors/record.js';
import { MAIL_RETENTION_MS } from '../actors/routing.js';
import type { Bus } from '../bus/bus.js';

/** Not notes, whose marks tell a host that was away which were forgotten. */
const MARKED = ['job.*.*', 'alarm.>', 'host.*', 'letter.>'];

/** A time before which all mail has been handled and trimmed, so that nothing from before it can be repeated. */
export async function settledBefore(bus: Bus): Promise<number> {
  return Math.min(Date.now() - MAIL_RETENTION_MS, (await bus.oldestTime('mail')) ?? Number.POSITIVE_INFINITY);
}

/** Removes the marks of removed records, and the large outboxes of turns that others have followed. Resolves with their sizes. */
export async function removeOldRecords(bus: Bus, before: number): Promise<number[]> {
  const marks: number[][] = [];
  for (const filter of MARKED) marks.push(await bus.store.dropMarks(filter, before));
  return [...marks.flat(), ...(await removeOldOutboxes(bus, before))];
}

async function removeOldOutboxes({ blobs, store }: Bus, before: number): Promise<number[]> {
  const old = await blobs.list('outbox-', before);
  if (old.size === 0) return [];
  const reading = store.watch('actor.>', recordSchema.pick({ outbox: true }), (_, record) => {
    if (record && 'blob' in record.value.outbox) old.delete(record.value.outbox.blob);
  });
  await reading.caughtUp.finally(reading.stop);
  for (const name of old.keys()) await blobs.remove(name);
  return [...old.values()];
}
