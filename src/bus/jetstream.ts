import { apiErrorOf, type Link, WRITE_UNDER_WAY } from './link.js';
import type { Header } from './requests.js';
import { isAtLeast, OLDEST_TO_SPARE_READERS } from './server/version.js';
import type { Encoded, Streams, WriteOptions, Written } from './streams.js';
import { placeAt, tail } from './tail.js';

const IN_FLIGHT = 500;
// A batch costs about as much as flushing this many messages one by one.
const LEAST_IN_BATCH = 24;
const WRONG_REVISION = 10071;
const EXPECTED_REVISION = 'Nats-Expected-Last-Subject-Sequence';

/** The streams of a real server. */
export function jetStream(link: Link): Streams {
  return {
    get clustered() {
      return link.clustered;
    },
    get purgeMovesReaders() {
      return purgeMovesReaders(link);
    },
    signal: link.signal,
    append: (messages) => append(link, messages),
    write: (subject, text, options) => write(link, subject, text, options),
    newest: (stream, subject) => link.persist(() => link.requests.newest(stream, subject)),
    tail: (source, onEntry) => tail(link, source, onEntry),
    async extent(stream) {
      const { state } = await link.persist(() => link.jsm.streams.info(stream));
      const times = { oldest: Date.parse(state.first_ts), newest: Date.parse(state.last_ts) };
      return { end: state.last_seq, times: state.messages > 0 ? times : undefined };
    },
    placeAt: (stream, time) => placeAt(link, stream, new Date(time)),
    purge: (stream, before, filter) => purge(link, stream, before, filter),
    listen: (subject) => link.nc.subscribe(subject),
    fail: (error) => link.fail(error),
    close: () => link.close(),
  };
}

function purgeMovesReaders({ nc }: Link): boolean {
  return !isAtLeast(nc.info?.version ?? OLDEST_TO_SPARE_READERS, OLDEST_TO_SPARE_READERS);
}

async function purge(link: Link, stream: string, seq: number, subject: string | undefined): Promise<void> {
  // To the server, a purge before the first place is a purge of everything.
  if (seq <= 1) return;
  await link.persist(() => {
    // A stream's subjects share their first token, so this names the same messages, and no reader's filter covers it.
    const filter = purgeMovesReaders(link) ? subject?.replace(/^[^.]+/, '*') : subject;
    return link.jsm.streams.purge(stream, { seq, filter });
  });
}

async function append(link: Link, messages: readonly Encoded[]): Promise<number> {
  let stored = 0;
  let place = 0;
  while (stored < messages.length) {
    // All from the first failure on is sent again, so that a later message is never the only copy before an earlier.
    await link.persist(async () => {
      const window = messages.slice(stored, stored + IN_FLIGHT);
      const last = await asBatch(link, window);
      if (last) [stored, place] = [stored + window.length, last];
      if (last) return;
      for (const result of await Promise.allSettled(window.map(([to, text]) => link.requests.publish(to, text)))) {
        if (result.status === 'rejected') throw result.reason;
        place = result.value;
        stored++;
      }
    });
  }
  return place;
}

/** Stores all of the messages or none. Undefined if that would not pay, or the server will not. */
async function asBatch(link: Link, messages: readonly Encoded[]): Promise<number | undefined> {
  if (messages.length < LEAST_IN_BATCH || !link.takesBatches || !link.profitsFromBatches) return undefined;
  return link.requests.publishBatch(messages).catch((error: unknown) => {
    if (apiErrorOf(error) === undefined) throw error;
    return undefined;
  });
}

async function write(link: Link, subject: string, text: string, { expected, rollsUp }: WriteOptions): Promise<Written> {
  const headers: Header[] = [];
  if (expected !== undefined) headers.push([EXPECTED_REVISION, String(expected)]);
  if (rollsUp) headers.push(['Nats-Rollup', 'sub']);
  if (text === '') headers.push(['KV-Operation', 'DEL']);
  let mayBeStored = false;
  const once = (): Promise<number> =>
    link.requests.publish(subject, text, headers).catch((error: unknown) => {
      mayBeStored ||= ![WRONG_REVISION, WRITE_UNDER_WAY].includes(apiErrorOf(error) ?? 0);
      throw error;
    });
  try {
    return { seq: await link.persist(once) };
  } catch (error) {
    if (apiErrorOf(error) !== WRONG_REVISION) throw error;
    return { mayBeStored };
  }
}
