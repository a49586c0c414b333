import { AckPolicy, ConsumerEvents, type ConsumerMessages, DeliverPolicy, type JsMsg, nanos, nuid } from 'nats';
import { apiErrorOf, type Link, STREAM_NOT_FOUND } from './link.js';

export interface Entry {
  /** Its place in the stream. */
  seq: number;
  subject: string;
  text: string;
  /** When the server stored it, in milliseconds since 1970. */
  time: number;
}

export interface Source {
  stream: string;
  filter?: string;
  /** The first place to read. */
  from?: number | Promise<number>;
}

export interface Tail {
  /** Settles once all that was stored when the tail began has been passed on. */
  caughtUp: Promise<void>;
  stop(): void;
}

// The count of what is left can be too high when a message is replaced or purged meanwhile; a fresh consumer recounts.
const STALLED_CATCH_UP_MS = 2000;

/**
 * Passes on a stream's messages in order, each once, for as long as the link lasts. The library's ordered consumer
 * does the same, but waits 30 seconds between tries when a server is lost.
 */
export function tail(link: Link, source: Source, onEntry: (entry: Entry) => void): Tail {
  let next = 1;
  let leadersNewest = 0;
  let stopped = false;
  let current: ConsumerMessages | undefined;
  let stalled: NodeJS.Timeout | undefined;
  let reachedEnd: (() => void) | undefined;

  const restart = (): void => current?.stop();
  const markCaughtUp = (): void => {
    if (next <= leadersNewest) return;
    clearTimeout(stalled);
    reachedEnd?.();
    reachedEnd = undefined;
  };

  async function readUntilTrouble(): Promise<void> {
    // Any replica may serve a consumer, and one that lags takes its own end for the stream's.
    if (reachedEnd && link.clustered)
      leadersNewest = (await link.requests.newest(source.stream, source.filter ?? '>'))?.seq ?? 0;
    const name = nuid.next();
    const info = await link.jsm.consumers.add(source.stream, {
      name,
      filter_subject: source.filter,
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: next,
      ack_policy: AckPolicy.None,
      inactive_threshold: nanos(60_000),
      mem_storage: true,
      num_replicas: 1,
    });
    try {
      if (info.num_pending === 0) markCaughtUp();
      if (!stopped) await consume(name);
    } finally {
      clearTimeout(stalled);
      if (!link.signal.aborted) link.jsm.consumers.delete(source.stream, name).catch(() => {});
    }
  }

  async function consume(name: string): Promise<void> {
    let delivered = 0;
    let leastPending = Infinity;
    const take = (message: JsMsg): void => {
      const { deliverySequence, streamSequence, pending, timestampNanos } = message.info;
      if (stopped || deliverySequence !== delivered + 1) {
        restart();
        return;
      }
      delivered = deliverySequence;
      next = streamSequence + 1;
      onEntry({ seq: streamSequence, subject: message.subject, text: message.string(), time: timestampNanos / 1e6 });
      if (pending === 0) markCaughtUp();
      // New messages are no progress: on a busy stream they would keep a wrong count for ever.
      if (reachedEnd && pending < leastPending) stalled?.refresh();
      leastPending = Math.min(leastPending, pending);
    };
    const consumer = await link.js.consumers.get(source.stream, name);
    const messages = await consumer.consume({
      callback: take,
      max_messages: 1000,
      idle_heartbeat: link.clustered ? 1000 : 15_000,
      abort_on_missing_resource: true,
    });
    current = messages;
    if (stopped) restart();
    if (reachedEnd) stalled = setTimeout(restart, STALLED_CATCH_UP_MS);
    void (async () => {
      for await (const { type } of await messages.status())
        if (type === ConsumerEvents.HeartbeatsMissed) messages.stop();
    })();
    const error = await messages.closed();
    if (error && error.name !== 'NatsError') throw error;
  }

  const forget = link.afterGap(restart);
  const stop = (): void => {
    stopped = true;
    forget();
    link.signal.removeEventListener('abort', stop);
    restart();
  };
  link.signal.addEventListener('abort', stop);

  const caughtUp = new Promise<void>((resolve, reject) => {
    reachedEnd = resolve;
    (async () => {
      next = await (source.from ?? 1);
      while (!stopped) await link.persist(() => readUntilTrouble().catch(ignoreLostConsumer));
      link.signal.throwIfAborted();
      resolve();
    })().catch((error: unknown) => {
      if (!stopped) link.fail(error);
      reject(error);
    });
  });
  caughtUp.catch(() => {});
  return { caughtUp, stop };
}

/** The place of the first message stored at or after a time. */
export async function placeAt(link: Link, stream: string, time: Date): Promise<number> {
  const { delivered } = await link.persist(() =>
    link.jsm.consumers.add(stream, {
      deliver_policy: DeliverPolicy.StartTime,
      opt_start_time: time.toISOString(),
      ack_policy: AckPolicy.None,
      mem_storage: true,
      num_replicas: 1,
    }),
  );
  return delivered.stream_seq + 1;
}

function ignoreLostConsumer(error: unknown): void {
  if (
    !(
      error instanceof Error &&
      /^(consumer|stream) not found$/.test(error.message) &&
      apiErrorOf(error) !== STREAM_NOT_FOUND
    )
  )
    throw error;
}
