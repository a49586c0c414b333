import { DiscardPolicy, nanos, StorageType, type StreamConfig } from 'nats';
import { TroupeError } from '../common/errors.js';
import { apiErrorOf, describe, type Link } from './link.js';
import type { Subjects } from './subjects.js';

const STREAM_NOT_FOUND = 10059;
const TOO_FEW_SERVERS = new Set([10005, 10074]);
// Too many streams, another stream on the same subjects, or a size required of each.
const NOT_ALLOWED = new Set([10027, 10065, 10113]);
// Longer than an election takes.
const QUORUM_PATIENCE_MS = 20_000;
const EVENT_RETENTION_MS = 30 * 24 * 3600 * 1000;

/** Makes a team's streams and buckets unless they are there. The state bucket comes last, and so vouches for the rest. */
export async function provision(link: Link, subjects: Subjects, replicas: number): Promise<void> {
  const state = subjects.storage('state');
  const impatience = link.clustered ? setTimeout(() => link.fail(withoutQuorum()), QUORUM_PATIENCE_MS) : undefined;
  if (await exists(link, `KV_${state}`).finally(() => clearTimeout(impatience))) return;

  const common = { storage: StorageType.File, num_replicas: replicas, discard: DiscardPolicy.Old };
  const streams = [
    { name: subjects.storage('mail'), subjects: subjects.inboxes },
    { name: subjects.storage('events'), subjects: [subjects.event('>')], max_age: nanos(EVENT_RETENTION_MS) },
    { name: subjects.storage('journal'), subjects: [subjects.journals] },
    objectStore(subjects.storage('blobs')),
  ];
  const create = (operation: () => Promise<unknown>): Promise<unknown> =>
    link.persist(() => operation().catch((error: unknown) => Promise.reject(explain(error, replicas))));

  for (const stream of streams) await create(() => link.jsm.streams.add({ ...common, ...stream }));
  // Direct reads may come from a replica that lags.
  await create(() => link.js.views.kv(state, { history: 1, storage: StorageType.File, replicas, allow_direct: false }));
}

/** The client's own way to make one sends its `replicas` option along, and current servers refuse unknown fields. */
function objectStore(bucket: string): Partial<StreamConfig> {
  const subjects = [`$O.${bucket}.C.>`, `$O.${bucket}.M.>`];
  return { name: `OBJ_${bucket}`, subjects, discard: DiscardPolicy.New, allow_rollup_hdrs: true, allow_direct: true };
}

function exists(link: Link, stream: string): Promise<boolean> {
  return link.persist(() =>
    link.jsm.streams.info(stream).then(
      () => true,
      (error: unknown) => (apiErrorOf(error) === STREAM_NOT_FOUND ? false : Promise.reject(error)),
    ),
  );
}

function withoutQuorum(): TroupeError {
  const advice = 'A new cluster needs all its servers running, and after that more than half';
  return new TroupeError('too-few-servers', `The NATS cluster has too few servers to elect a leader. ${advice}.`);
}

function explain(error: unknown, replicas: number): unknown {
  const code = apiErrorOf(error) ?? 0;
  if (NOT_ALLOWED.has(code)) {
    const message = `NATS refuses the team's streams (${describe(error)}). Use an account that allows five more, with no \`max_bytes\`, and has none on the team's subjects.`;
    return new TroupeError('no-jetstream', message);
  }
  if (!TOO_FEW_SERVERS.has(code)) return error;
  const message = `NATS cannot keep ${replicas} replicas of the team (${describe(error)}). Start more servers, or set TROUPE_REPLICAS to fewer.`;
  return new TroupeError('too-few-servers', message);
}
