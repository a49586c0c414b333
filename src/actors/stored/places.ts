// Where machines' records are once they are written out: a finished part's in the archive, any other in the hot state.
// Wherever several are found, that of the latest turn counts.
import { z } from 'zod';
import type { Bus } from '../../bus/bus.js';
import { NEVER_WRITTEN, NOTHING, type Store } from '../../bus/store.js';
import { jsonOf } from '../../common/json.js';
import type { Identity } from '../identity.js';
import { type ActorRecord, type PackedRecord, recordKey, recordSchema, recordText } from './record.js';

/** A retired machine takes no more mail. `last` is its record's text, whatever state that was in. */
const archivedSchema = z.union([recordSchema, z.object({ retired: z.literal(true), last: z.string().optional() })]);
const turnSchema = z.object({ turn: z.number().default(0), retired: z.boolean().optional() });

/** Those of a machine's key in both places, as last known. */
export interface Revisions {
  hot: number;
  archived: number;
}

export interface Stored {
  record: ActorRecord | undefined;
  retired: boolean;
  revisions: Revisions;
}

/** Unless it is `sure`, a read on a cluster may be outdated. */
export async function readStored(bus: Bus, identity: Identity, sure: boolean, mayMove = true): Promise<Stored> {
  const key = recordKey(identity);
  const read = <T extends object>(store: Store, schema: z.ZodType<T>): ReturnType<typeof store.find<T>> =>
    sure ? store.confirm(key, schema) : store.find(key, schema).catch(() => store.confirm(key, schema));
  const reading = read(bus.store, recordSchema);
  // A record that moves is archived first, and so must be looked for there last.
  if (mayMove) await reading;
  const [hot, { value: archived, revision }] = await Promise.all([
    reading,
    identity.part === undefined ? NOTHING : read(bus.archive, archivedSchema),
  ]);
  const revisions = { hot: hot.revision, archived: revision };
  if (!archived || ('turn' in archived && hot.value && hot.value.turn > archived.turn))
    return { record: hot.value, retired: false, revisions };
  // A host that stalled has written it too late, or a reader was cut off while it made sure that there is none.
  if (hot.revision !== NEVER_WRITTEN) await bus.store.drop(key, hot.revision);
  const record = 'retired' in archived ? recordSchema.safeParse(jsonOf(archived.last ?? '')).data : archived;
  return { record, retired: 'retired' in archived, revisions: { ...revisions, hot: NEVER_WRITTEN } };
}

/** Never replaces a later record, so it is safe to repeat however late. Without `known` revisions it reads them. */
export async function writeOut({ store, archive }: Bus, record: PackedRecord, known?: Revisions): Promise<Revisions> {
  const { hot = NEVER_WRITTEN, archived = NEVER_WRITTEN } = known ?? {};
  if (!record.finished) return { hot: await writeUnlessLater(store, record, hot), archived };
  const revision = await writeUnlessLater(archive, record, archived);
  const key = recordKey(record.identity);
  // A reader who made sure of the hot record has given it another revision.
  for (let left = known?.hot !== NEVER_WRITTEN; left; ) {
    const found = await store
      .confirm(key, turnSchema)
      .catch(() => store.read(key).then(({ revision }) => ({ ...NOTHING, revision })));
    left = found.revision !== NEVER_WRITTEN && (found.value?.turn ?? 0) <= record.turn;
    if (left) await store.drop(key, found.revision);
  }
  return { hot: NEVER_WRITTEN, archived: revision };
}

/** Ends a part for good, even one whose record is damaged. That record is kept in the archive. */
export async function retire({ store, archive }: Bus, identity: Identity): Promise<void> {
  const key = recordKey(identity);
  const [hot, archived] = await Promise.all([store.read(key), archive.read(key)]);
  if (turnIn(archived.value) !== Infinity) await archive.put(key, { retired: true, last: hot.value ?? archived.value });
  await store.remove(key);
  await store.drop(key, (await store.read(key)).revision);
}

async function writeUnlessLater(store: Store, record: PackedRecord, guess: number): Promise<number> {
  const key = recordKey(record.identity);
  for (let expected = guess; ; ) {
    const revision = await store.replaceText(key, recordText(record), expected);
    if (revision) return revision;
    const found = await store.read(key);
    if (turnIn(found.value) >= record.turn) return found.revision;
    expected = found.revision;
  }
}

/** Any record is later than none or a damaged one, and none is later than a retirement. */
function turnIn(text = ''): number {
  const { turn = -1, retired } = turnSchema.safeParse(jsonOf(text)).data ?? {};
  return retired ? Infinity : turn;
}
