import type { z } from 'zod';
import { type Clock, sleep } from '../common/clock.js';
import { codeOf, messageOf } from '../common/errors.js';
import { decodeStored, encodeStored } from './stored.js';
import { type Streams, scan, type WriteOptions, type Written } from './streams.js';
import type { Entry, Tail } from './tail.js';

export interface Versioned<T> {
  value: T;
  revision: number;
}

/** A key as it stands. One that was removed has a revision and no value, until its mark is dropped. */
export type Found<T> = Versioned<T | undefined>;

export const NEVER_WRITTEN = 0;
export const NOTHING: Found<never> = { value: undefined, revision: NEVER_WRITTEN };

export interface StoreOptions {
  stream: string;
  /** The start of its keys' subjects. */
  prefix: string;
  /** Its stream would keep a key's earlier records. */
  rollsUp?: boolean;
  clock: Clock;
  warn(text: string): void;
}

// Time for a cluster's deposed leader to learn that it is one.
const DOUBT_MS = 50;
const PURGES_AT_ONCE = 100;

/**
 * Records, by key. A key is tokens with dots between them, and a filter may hold NATS wildcards. On a cluster a read
 * may be outdated, so whatever is decided on one must be written with its revision, or use `confirm` or `update`.
 */
export class Store {
  /** How far marks are dropped, under each filter that has too many records to read them all again. */
  private readonly sweptTo = new Map<string, number>();

  constructor(
    private readonly streams: Streams,
    private readonly options: StoreOptions,
  ) {}

  async get<T>(key: string, schema: z.ZodType<T>): Promise<Versioned<T> | undefined> {
    const { value, revision } = await this.find(key, schema);
    return value === undefined ? undefined : { value, revision };
  }

  async find<T>(key: string, schema: z.ZodType<T>): Promise<Found<T>> {
    return this.decode(key, await this.read(key), schema);
  }

  /** As `find`, but never outdated. On a cluster that takes a write, which gives the record a new revision. */
  confirm<T extends object>(key: string, schema: z.ZodType<T>): Promise<Found<T>> {
    return this.revise(key, schema, () => undefined);
  }

  /** For a record that never changes in a way that matters, so that only its absence needs confirming. */
  async getOrConfirm<T extends object>(key: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const { value } = await this.find(key, schema);
    return value ?? (this.streams.clustered ? (await this.confirm(key, schema)).value : undefined);
  }

  async put(key: string, value: object): Promise<void> {
    await this.send(key, encodeStored(value), { rollsUp: this.options.rollsUp });
  }

  /** Writes only if the key is still at `revision`. Resolves with the new revision, or undefined if it was not. */
  replace(key: string, value: object | undefined, revision: number): Promise<number | undefined> {
    return this.replaceText(key, value ? encodeStored(value) : '', revision);
  }

  /** As `replace`, for what is encoded already. A refusal is believed only on proof that the key has moved on. */
  async replaceText(key: string, text: string, expected: number): Promise<number | undefined> {
    const { streams, options } = this;
    const rollsUp = options.rollsUp && expected !== NEVER_WRITTEN;
    for (let mayBeStored = false; ; await sleep(options.clock, DOUBT_MS)) {
      const written = await this.send(key, text, { expected, rollsUp });
      if ('seq' in written) return written.seq;
      mayBeStored ||= written.mayBeStored;
      if (!mayBeStored && !streams.clustered) return undefined;
      const found = await this.read(key);
      if (found.revision > expected) return mayBeStored && (found.value ?? '') === text ? found.revision : undefined;
      if (!streams.clustered) return undefined;
      // It may have been dropped, which leaves nothing to read.
      if (found.revision < expected && (await this.vouchFor(key, found)) !== undefined) return undefined;
    }
  }

  /** Changes a record without losing another writer's change. `change` returns undefined to leave it as it is. */
  async update<T extends object>(
    key: string,
    schema: z.ZodType<T>,
    change: (current: T | undefined) => T | undefined,
  ): Promise<T | undefined> {
    return (await this.revise(key, schema, change)).value;
  }

  /** As `update`, and null removes the record. A right guess of how it stands saves the read. */
  async revise<T extends object>(
    key: string,
    schema: z.ZodType<T>,
    change: (current: T | undefined) => T | null | undefined,
    guess?: Found<T>,
  ): Promise<Found<T>> {
    for (let known = guess; ; known = undefined) {
      const stored = known ? undefined : await this.read(key);
      const found = known ?? (await this.decodeUnlessMended(key, stored ?? NOTHING, schema));
      if (!found) continue;
      const next = change(found.value);
      if (next !== undefined) {
        const revision = await this.replace(key, next ?? undefined, found.revision);
        if (revision) return { value: next ?? undefined, revision };
      } else if (stored) {
        const revision = await this.vouchFor(key, stored);
        if (revision !== undefined) return { ...found, revision };
      }
    }
  }

  /** It leaves a mark, from which watchers learn of it. */
  async remove(key: string): Promise<void> {
    await this.send(key, '', {});
  }

  /** Makes a key as if never written, unless it has been written since `revision`. Watchers are not told. */
  drop(key: string, revision: number): Promise<void> {
    return this.streams.purge(this.options.stream, revision + 1, this.subjectOf(key));
  }

  /** As `drop`, for every key under a filter that nobody writes any more. */
  async dropAll(filter: string): Promise<void> {
    const source = this.source(filter);
    const last = (await scan(this.streams, source)).at(-1);
    if (last) await this.streams.purge(source.stream, last.seq + 1, source.filter);
  }

  /** Drops the marks of the removed records under a filter. Resolves with their keys. */
  async dropMarks(filter: string): Promise<string[]> {
    const source = this.source(filter);
    const swept = this.sweptTo.get(filter);
    const entries = await scan(this.streams, { ...source, from: (swept ?? 0) + 1 });
    const marks = entries.filter(({ text }) => text === '');
    const end = entries.at(-1)?.seq ?? swept ?? 0;
    // Those before the first record go in one request.
    const before = swept ? 0 : (entries.find(({ text }) => text !== '')?.seq ?? end + 1);
    if (marks.some(({ seq }) => seq < before)) await this.streams.purge(source.stream, before, source.filter);
    const rest = marks.filter(({ seq }) => seq > before);
    while (rest.length > 0)
      await Promise.all(rest.splice(0, PURGES_AT_ONCE).map((mark) => this.drop(this.keyOf(mark), mark.seq)));
    if (swept || entries.length - marks.length > PURGES_AT_ONCE) this.sweptTo.set(filter, end);
    return marks.map((mark) => this.keyOf(mark));
  }

  /** The records under a filter, oldest write first. */
  async list<T>(filter: string, schema: z.ZodType<T>): Promise<Map<string, T>> {
    const present = new Map<string, T>();
    for (const { key, value } of await this.changes(filter, schema, NEVER_WRITTEN)) {
      if (value === undefined) present.delete(key);
      else present.set(key, value);
    }
    return present;
  }

  /** What was written under a filter after a revision, oldest first. */
  async changes<T>(filter: string, schema: z.ZodType<T>, after: number): Promise<(Found<T> & { key: string })[]> {
    const source = this.source(filter);
    // One request, where a scan takes three.
    if (after > 0 && (await this.streams.newest(source.stream, source.filter))?.seq === after) return [];
    const entries = await scan(this.streams, { ...source, from: after + 1 });
    return entries.map((entry) => ({ key: this.keyOf(entry), ...this.decodeOneOfMany(entry, schema) }));
  }

  /** Passes on each record under a filter, and then each change. A removed record is undefined, and so is a damaged one. */
  watch<T>(
    filter: string,
    schema: z.ZodType<T>,
    onChange: (key: string, record: Versioned<T> | undefined, isDamaged: boolean) => void,
  ): Tail {
    return this.streams.tail(this.source(filter), (entry) => {
      const { value, revision } = this.decodeOneOfMany(entry, schema);
      onChange(
        this.keyOf(entry),
        value === undefined ? undefined : { value, revision },
        value === undefined && entry.text !== '',
      );
    });
  }

  /** A key's text as it was stored, for keeping one that cannot be decoded. */
  async read(key: string): Promise<Found<string>> {
    const entry = await this.streams.newest(this.options.stream, this.subjectOf(key));
    return entry ? { value: entry.text || undefined, revision: entry.seq } : NOTHING;
  }

  private async send(key: string, text: string, options: WriteOptions): Promise<Written> {
    const { streams } = this;
    if (!options.rollsUp || !streams.purgeMovesReaders) return streams.write(this.subjectOf(key), text, options);
    const written = await streams.write(this.subjectOf(key), text, { ...options, rollsUp: false });
    if ('seq' in written) await this.drop(key, written.seq - 1);
    return written;
  }

  /** Resolves with the key's revision if it does stand as it was read. Only an accepted write can show that. */
  private async vouchFor(key: string, { value = '', revision }: Found<string>): Promise<number | undefined> {
    const { streams, options } = this;
    if (!streams.clustered) return revision;
    const written = await this.send(key, value, { expected: revision, rollsUp: options.rollsUp });
    if (!('seq' in written)) return sleep(options.clock, DOUBT_MS).then(() => undefined);
    if (revision !== NEVER_WRITTEN || options.rollsUp) return written.seq;
    await this.drop(key, written.seq);
    return NEVER_WRITTEN;
  }

  private decode<T>(key: string, { value, revision }: Found<string>, schema: z.ZodType<T>): Found<T> {
    return { value: value === undefined ? undefined : decodeStored(key, value, schema, this.options.stream), revision };
  }

  /** Undefined if the read was of damage that has been mended since. */
  private async decodeUnlessMended<T>(
    key: string,
    stored: Found<string>,
    schema: z.ZodType<T>,
  ): Promise<Found<T> | undefined> {
    try {
      return this.decode(key, stored, schema);
    } catch (error) {
      if (codeOf(error) === 'damaged-record' && (await this.vouchFor(key, stored)) === undefined) return undefined;
      throw error;
    }
  }

  /** One damaged record must not keep the others from being read. */
  private decodeOneOfMany<T>(entry: Entry, schema: z.ZodType<T>): Found<T> {
    try {
      return this.decode(this.keyOf(entry), { value: entry.text || undefined, revision: entry.seq }, schema);
    } catch (error) {
      if (codeOf(error) !== 'damaged-record') throw error;
      this.options.warn(messageOf(error));
      return { value: undefined, revision: entry.seq };
    }
  }

  private subjectOf(key: string): string {
    if (!/^[-/=.\w]+$/.test(key)) throw new Error(`${JSON.stringify(key)} cannot be the key of a record.`);
    return this.options.prefix + key;
  }

  private source(filter: string): { stream: string; filter: string } {
    return { stream: this.options.stream, filter: this.options.prefix + filter };
  }

  private keyOf({ subject }: Entry): string {
    return subject.slice(this.options.prefix.length);
  }
}
