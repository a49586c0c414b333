import type { Bus } from '../../bus/bus.js';
import { decodeStored } from '../../bus/stored.js';
import { askRouter, askRouterIfAny, isHosting, type Reply } from '../ask-router.js';
import type { Identity } from '../identity.js';
import { linesIn } from './commit.js';
import { readStored } from './places.js';
import { type ActorRecord, recordKey, recordSchema } from './record.js';

/**
 * A machine's latest committed record, wherever it is. It wakes nobody, and needs no host. Unless it is `sure`, it may
 * be a moment behind on a cluster, or while another host takes over.
 */
export async function readRecord(bus: Bus, identity: Identity, sure = false): Promise<ActorRecord | undefined> {
  const key = recordKey(identity);
  const decode = (text: string | null | undefined): ActorRecord | undefined =>
    text ? decodeStored(key, text, recordSchema) : undefined;
  const known = (await fromRouter(bus, { read: identity, sure }))?.record;
  if (known !== undefined) return decode(known);

  // The log first, since a commit is dropped from it only once its records are written out.
  const head = await bus.commits.newestHead();
  const { commits = [] } = head?.settled ? {} : await bus.commits.read((head?.written ?? 0) + 1);
  const logged = decode(commits.flatMap((commit) => linesIn(commit, 'record')).findLast(([each]) => each === key)?.[1]);
  const { record, retired } = await readStored(bus, identity, sure);
  return logged && !retired && logged.turn > (record?.turn ?? 0) ? logged : record;
}

/** On a cluster only a commit shows where the log ends, and only the router can make one. */
function fromRouter(bus: Bus, request: { read: Identity; sure: boolean }): Promise<Reply | undefined> | undefined {
  if (isHosting(bus)) return askRouter(bus, request);
  return request.sure && bus.clustered ? askRouterIfAny(bus, request) : undefined;
}
