import type { Entry, Source, Tail } from './tail.js';

export type Encoded = [subject: string, text: string];

export interface WriteOptions {
  /** The place at which the subject's newest message must be, or 0 if it must have none. */
  expected?: number;
  /** Drops the subject's earlier messages, in a stream that does not do so by itself. */
  rollsUp?: boolean;
}

/** `mayBeStored`: an earlier try got no answer, and may be the very cause of the refusal. */
export type Written = { seq: number } | { mayBeStored: boolean };

/**
 * All that Troupe asks of the server's streams, and so all that a simulation must stand in for. Each call is tried
 * until it is answered, and a write may therefore be stored twice.
 */
export interface Streams {
  /** On a cluster, a deposed leader may give an outdated read, or refuse a write that is in order. */
  readonly clustered: boolean;
  /**
   * On an old server, a purge or a roll-up moves each reader whose filter covers its subject past what that reader has
   * not read. `purge` then spares those whose filter begins with a plain token. A roll-up spares none.
   */
  readonly purgeMovesReaders: boolean;
  /** Aborts when the connection is closed or has failed for good. */
  readonly signal: AbortSignal;
  /** Stores messages of one stream in the order given, and resolves with the place of the last. */
  append(messages: readonly Encoded[]): Promise<number>;
  /** An empty text marks a record as removed. */
  write(subject: string, text: string, options: WriteOptions): Promise<Written>;
  newest(stream: string, subject: string): Promise<{ seq: number; text: string } | undefined>;
  tail(source: Source, onEntry: (entry: Entry) => void): Tail;
  /** The place of the newest message, or 0, and when the oldest and the newest were stored, if there are any. */
  extent(stream: string): Promise<{ end: number; times?: { oldest: number; newest: number } }>;
  /** The place of the first message that was stored at or after a time. */
  placeAt(stream: string, time: number): Promise<number>;
  /** Drops the messages before a place: all of them, or those under a filter. */
  purge(stream: string, before: number, filter?: string): Promise<void>;
  /** What is published from this moment on. What comes while it is disconnected is missed. */
  listen(subject: string): AsyncIterable<{ string(): string }> & { unsubscribe(): void };
  fail(error: unknown): void;
  close(): Promise<void>;
}

/** What is stored now, or the first `most` of it. */
export async function scan(streams: Pick<Streams, 'tail'>, source: Source, most = Infinity): Promise<Entry[]> {
  const entries: Entry[] = [];
  const reading: Tail = streams.tail(source, (entry) => {
    if (entries.push(entry) >= most) reading.stop();
  });
  await reading.caughtUp.finally(reading.stop);
  return entries;
}
