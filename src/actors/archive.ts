// A finished part moves from the hot state to the archive, and comes back with its next mail.
import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { type Found, NOTHING } from '../bus/store.js';
import { jsonOf } from '../common/json.js';
import { alarmsOf } from './alarms.js';
import type { Identity } from './identity.js';
import { type ActorRecord, recordKey, recordSchema } from './record.js';

/** A retired machine takes no more mail. `last` is its record's text, whatever state that was in. */
const archivedSchema = z.union([recordSchema, z.object({ retired: z.literal(true), last: z.string().optional() })]);
type Archived = z.infer<typeof archivedSchema>;

export interface Stored {
  record: ActorRecord | undefined;
  /** Of its key in the hot state. */
  revision: number;
  isHot: boolean;
  retired: boolean;
}

/** A machine's latest record, wherever it is. A turn need not be `sure` of it, since its commit checks the read, unless it is damaged. */
export async function readRecord(bus: Bus, identity: Identity, sure = false): Promise<Stored> {
  const key = recordKey(identity);
  const { value: hot, revision } = await (sure
    ? bus.store.confirm(key, recordSchema)
    : bus.store.find(key, recordSchema).catch(() => bus.store.confirm(key, recordSchema)));
  const fromHot = { record: hot, revision, isHot: hot !== undefined, retired: false };
  if (identity.part === undefined || (hot && !hot.unfenced)) return fromHot;
  const { value: archived } = await (sure || hot
    ? bus.archive.confirm(key, archivedSchema)
    : bus.archive.find(key, archivedSchema));
  if (!archived || (hot && !supersedes(archived, hot))) return fromHot;
  // Without a record, that is the mark of a reader who was cut off while it made sure of just this.
  if (revision !== NOTHING.revision) await bus.store.drop(key, revision);
  const record = 'retired' in archived ? recordSchema.safeParse(jsonOf(archived.last ?? '')).data : archived;
  return { record, revision: NOTHING.revision, isHot: false, retired: 'retired' in archived };
}

/** Whether an unfenced record came too late: its host stalled while the machine went on elsewhere and was archived. */
export async function isSuperseded({ archive }: Bus, record: ActorRecord): Promise<boolean> {
  const { value: archived } = await archive.confirm(recordKey(record.identity), archivedSchema);
  return archived !== undefined && supersedes(archived, record);
}

/** For a record whose outbox has gone out. Safe to repeat. */
export async function archive(bus: Bus, record: ActorRecord, revision: number): Promise<void> {
  const key = recordKey(record.identity);
  const spent = { outbox: { effects: [] }, alarms: { set: [], clear: [] }, endedJobs: undefined, unfenced: undefined };
  const kept: Archived = { ...record, ...spent };
  await bus.archive.revise(key, archivedSchema, (old) => (old && supersedes(old, record) ? undefined : kept), NOTHING);
  // A reader who made sure of the record has given it another revision.
  for (let hot: Found<ActorRecord> = { value: record, revision }; hot.value?.turn === record.turn; ) {
    await bus.store.drop(key, hot.revision);
    hot = await bus.store.find(key, recordSchema);
  }
}

/** Ends a part for good, even one whose record is damaged. That record is kept in the archive. */
export async function retire({ store, archive }: Bus, identity: Identity): Promise<void> {
  const key = recordKey(identity);
  const [hot, archived] = await Promise.all([store.read(key), archive.read(key)]);
  const last = hot.value ?? archived.value;
  if (hot.value || !archived.value || !('retired' in Object(jsonOf(archived.value))))
    await archive.put(key, { retired: true, last });
  await store.remove(key);
  await store.drop(key, (await store.read(key)).revision);
  const memory = recordSchema.safeParse(jsonOf(last ?? '')).data?.memory;
  await Promise.all(alarmsOf(identity, memory).map((alarm) => store.remove(alarm)));
}

function supersedes(archived: Archived, record: ActorRecord): boolean {
  return 'retired' in archived || archived.turn >= record.turn;
}
