// What the host that routes the mail does to keep the log and the hot state sound and small.
import type { Bus } from '../../bus/bus.js';
import { unlessDamaged } from '../../bus/stored.js';
import { counted } from '../../common/counted.js';
import { presenceSchema } from '../peers.js';
import type { Progress } from '../stored/lease.js';
import { readStored } from '../stored/places.js';
import { recordSchema } from '../stored/record.js';

export const MAIL_RETENTION_MS = 30 * 24 * 3600 * 1000;

/** Not notes, whose marks tell a host that was away which were forgotten. */
const PASSING = ['host.*', 'halt.>', 'letter.>'];
const PAGE = 1000;

/** Drops the marks of removed records, so that the hot state holds no trace of what is over. Resolves with their keys. */
export async function dropMarks({ store }: Bus): Promise<string[]> {
  return (await Promise.all(PASSING.map((filter) => store.dropMarks(filter)))).flat();
}

/** Drops old mail, but for that which waits. It takes only progress that is stored, since the next host reads on from there. */
export async function trim(bus: Bus, { floor, parked }: Progress): Promise<void> {
  const before = bus.clock.now() - MAIL_RETENTION_MS;
  const { times } = await bus.extent('mail');
  if (!times || times.oldest >= before) return;
  const old = Math.min(floor + 1, await bus.placeAt('mail', before));
  const waiting = new Map<string, number>();
  for (const { identity, from } of parked) {
    const inbox = bus.subjects.inbox(identity.address);
    waiting.set(inbox, Math.min(from, waiting.get(inbox) ?? old));
  }
  let from = [...waiting.values()].reduce((lowest, place) => Math.min(lowest, place), old);
  await bus.purgeMail(from);
  const inboxes = new Set<string>();
  while (from < old) {
    const entries = await bus.scan('mail', { from }, PAGE);
    for (const { subject } of entries) inboxes.add(subject);
    from = (entries.at(-1)?.seq ?? old) + 1;
  }
  for (const inbox of inboxes) await bus.purgeMail(waiting.get(inbox) ?? old, inbox);
  await dropLateRecords(bus);
  await forgetDeadHosts(bus, before);
}

/** A host that stalled may have written out a part that was archived meanwhile. Reading it clears that away. */
async function dropLateRecords(bus: Bus): Promise<void> {
  for (const { identity } of (await bus.store.list('actor.>', recordSchema.pick({ identity: true }))).values())
    if (identity.part !== undefined) await readStored(bus, identity, true).catch(unlessDamaged);
  await bus.store.dropMarks('actor.>');
}

async function forgetDeadHosts({ store }: Bus, before: number): Promise<void> {
  for (const [key, { buriedAt = Infinity }] of await store.list('host.*', presenceSchema))
    if (buriedAt < before) await store.remove(key);
}

/** If the log is older than the state, its places are being used again. Reading then goes on where the new mail starts. */
export async function afterRewind(bus: Bus, progress: Progress): Promise<Progress> {
  const { floor: read, readUntil, parked } = progress;
  const { end, times } = await bus.extent('mail');
  const isNewer = times !== undefined && readUntil !== undefined && times.newest > readUntil;
  const kept = Math.min(read, isNewer ? (await bus.placeAt('mail', Math.floor(readUntil) + 1)) - 1 : end);
  if (kept === read) return { ...progress, readUntil: readUntil ?? times?.newest };
  // Format 1 kept no time, so any of the mail may be new. A repeat is the lesser harm, and receivers know nearly all.
  const floor = readUntil === undefined ? 0 : kept;
  bus.warn(
    `The stream ${bus.subjects.storage('mail')} ends ${counted(read - kept, 'message')} before the team's state, as after an uneven backup. ` +
      'New mail is taken as usual. A run that waits for a missing message says so, and `troupe retry` takes it up again.',
  );
  const left = parked.filter(({ from }) => from <= kept);
  // On a cluster these reads may have been outdated, and `to` is all that keeps the next such read from skipping mail.
  return { ...progress, floor, parked: bus.clustered ? left : left.map((each) => ({ ...each, to: 0 })) };
}
