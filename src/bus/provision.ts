import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { DiscardPolicy, nanos, StorageType, type StreamConfig, type StreamState } from 'nats';
import { TroupeError } from '../common/errors.js';
import { listed } from '../common/listed.js';
import { apiErrorOf, describe, type Link, STREAM_NOT_FOUND } from './link.js';
import type { ServerFolder } from './server/folder.js';
import type { Subjects } from './subjects.js';

const TOO_FEW_SERVERS = new Set([10005, 10074]);
// Too many streams, another stream on the same subjects, or a size required of each.
const NOT_ALLOWED = new Set([10027, 10065, 10113]);
// Longer than an election takes.
const QUORUM_PATIENCE_MS = 20_000;
const EVENT_RETENTION_MS = 30 * 24 * 3600 * 1000;
// A server that is stopping may deny a stream for a moment, and one that has just joined a cluster for longer.
const DENIALS = { single: 3, cluster: 12 };
const BETWEEN_LOOKS_MS = 400;

interface Options {
  replicas?: number;
  folder?: ServerFolder;
  notify(text: string): void;
}

/** A team's streams by name, the state first. One that the server does not have is undefined. */
type Found = Map<string, Standing | undefined>;
type Standing = StreamState & { takesBatches: boolean };

/** Makes a new team's streams. Those of an old team are never made again: the lack of one ends the link, now or later. */
export async function provision(link: Link, subjects: Subjects, options: Options): Promise<void> {
  const { folder, notify, replicas = link.clustered ? 3 : 1 } = options;
  const impatience = link.clustered ? setTimeout(() => link.fail(withoutQuorum()), QUORUM_PATIENCE_MS) : undefined;
  const found = await look(link, subjects).finally(() => clearTimeout(impatience));
  const [state] = found.values();
  const isUnused = [...found].every(([name, stream]) => (stream ? stream.last_seq === 0 : !hasBlocks(folder, name)));
  const isNew = !state && isUnused;
  link.takesBatches = isNew
    ? link.profitsFromBatches
    : [...found.values()].filter((each) => each?.takesBatches).length === 3;
  if (isNew) await create(link, subjects, replicas);
  else if (lacking(found).length > 0) await requireStreams(link, subjects, folder);
  for (const [name, stream] of found) {
    const lost = stream?.lost?.msgs?.length;
    if (lost) notify(`warning: NATS has lost ${lost} messages of the stream ${name}. Only a backup has them.`);
  }

  let isLooking = false;
  link.onMissingStream = async () => {
    if (isLooking) return;
    isLooking = true;
    await requireStreams(link, subjects, folder).catch((error: unknown) => link.fail(error));
    isLooking = false;
  };
}

async function look(link: Link, subjects: Subjects): Promise<Found> {
  const logs = (['journal', 'mail', 'events'] as const).map((log) => subjects.storage(log));
  const names = [`KV_${subjects.storage('state')}`, ...logs, `OBJ_${subjects.storage('blobs')}`];
  const states = await Promise.all(names.map((name) => stateOf(link, name)));
  return new Map(names.map((name, index) => [name, states[index]]));
}

/** The streams that are missing. So is an empty state beside a journal, and an empty journal that once had messages. */
function lacking(found: Found): string[] {
  const [state, journal] = found.values();
  // Nothing is ever dropped from the journal. Of what it had, 2.9 remembers the first time, and later servers the last place.
  const wasWritten = journal && (journal.last_seq > 0 || Date.parse(journal.first_ts) > 0);
  const emptied = wasWritten ? [state, journal].filter((stream) => stream?.messages === 0) : [];
  return [...found].flatMap(([name, stream]) => (!stream || emptied.includes(stream) ? name : []));
}

/** It looks afresh, as another process may have been making the streams at the last look. */
async function requireStreams(link: Link, subjects: Subjects, folder: ServerFolder | undefined): Promise<void> {
  for (let left = link.clustered ? DENIALS.cluster : DENIALS.single; ; await delay(BETWEEN_LOOKS_MS)) {
    const names = lacking(await look(link, subjects));
    if (names.length === 0) return;
    if (--left === 0) throw missing(subjects.team, names, folder);
  }
}

/** Whether Troupe's own server has messages on disk for a stream, be it one that it refused. */
function hasBlocks(folder: ServerFolder | undefined, stream: string): boolean {
  const dir = folder && join(folder.streams, stream, 'msgs');
  if (!dir || !existsSync(dir)) return false;
  return readdirSync(dir).some((name) => name.endsWith('.blk') && statSync(join(dir, name)).size > 0);
}

function missing(team: string, names: string[], folder: ServerFolder | undefined): TroupeError {
  const fault = `NATS lacks what the team ${team} stored in ${listed(names)}. Nothing was changed.`;
  const advice = folder
    ? `${listed(names.map((name) => join(folder.streams, name)))} is missing or damaged, and ${folder.log} may say more. Restore ${folder.store} from a backup, or move it away to begin a new team`
    : "The server's log may say why. Restore the team's streams from a backup, or begin a new team with --team NAME";
  return new TroupeError('missing-record', `${fault}\n${advice}; branches and refs stay.`);
}

/** The state bucket comes last, so a team that has it has had all the rest. */
async function create(link: Link, subjects: Subjects, replicas: number): Promise<void> {
  const state = subjects.storage('state');
  const common = { storage: StorageType.File, num_replicas: replicas, discard: DiscardPolicy.Old };
  const log = link.takesBatches ? { allow_atomic: true } : {};
  const streams = [
    { ...log, name: subjects.storage('mail'), subjects: subjects.inboxes },
    { ...log, name: subjects.storage('events'), subjects: [subjects.event('>')], max_age: nanos(EVENT_RETENTION_MS) },
    { ...log, name: subjects.storage('journal'), subjects: [subjects.journals] },
    objectStore(subjects.storage('blobs')),
  ];
  const add = (operation: () => Promise<unknown>): Promise<unknown> =>
    link.persist(() => operation().catch((error: unknown) => Promise.reject(explain(error, replicas))));

  for (const stream of streams) await add(() => link.jsm.streams.add({ ...common, ...stream }));
  // Direct reads may come from a replica that lags.
  await add(() => link.js.views.kv(state, { history: 1, storage: StorageType.File, replicas, allow_direct: false }));
}

/** The client's own way to make one sends its `replicas` option along, and current servers refuse unknown fields. */
function objectStore(bucket: string): Partial<StreamConfig> {
  const subjects = [`$O.${bucket}.C.>`, `$O.${bucket}.M.>`];
  return { name: `OBJ_${bucket}`, subjects, discard: DiscardPolicy.New, allow_rollup_hdrs: true, allow_direct: true };
}

function stateOf(link: Link, stream: string): Promise<Standing | undefined> {
  return link.persist(() =>
    link.jsm.streams.info(stream).then(
      ({ state, config }) => ({ ...state, takesBatches: 'allow_atomic' in config && config.allow_atomic === true }),
      (error: unknown) => (apiErrorOf(error) === STREAM_NOT_FOUND ? undefined : Promise.reject(error)),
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
