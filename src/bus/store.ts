import { z } from 'zod';
import { digest } from '../common/slug.js';
import { apiErrorOf, type Link, WRITE_UNDER_WAY } from './link.js';
import { decodeStored, encodeStored } from './stored.js';
import { type Entry, scan, type Tail, tail } from './tail.js';

export interface Versioned<T> {
  value: T;
  revision: number;
}

/** The revision of a key that has never been written. A removed key has been. */
export const NEVER_WRITTEN = 0;

const WRONG_REVISION = 10071;
const EXPECTED_REVISION = 'Nats-Expected-Last-Subject-Sequence';

// A removed record leaves a mark. A filter's floor is a revision below which it holds only marks.
const floorSchema = z.object({ revision: z.number() });
const MARKS_WORTH_A_FLOOR = 50;
/** What the server stores for a mark, beside its subject. */
const MARK_BYTES = 65;

/** A team's records, by key. A key is tokens with dots between them, and a filter may hold NATS wildcards. */
export class Store {
  private readonly keyPrefix: string;

  constructor(
    private readonly link: Link,
    private readonly bucket: string,
  ) {
    this.keyPrefix = `$KV.${bucket}.`;
  }

  async get<T>(key: string, schema: z.ZodType<T>): Promise<Versioned<T> | undefined> {
    const entry = await this.read(key);
    return entry?.text ? { value: decodeStored(key, entry.text, schema), revision: entry.seq } : undefined;
  }

  async put(key: string, value: object): Promise<void> {
    const text = encodeStored(value);
    await this.link.persist(() => this.link.requests.publish(this.subjectOf(key), text));
  }

  /** Writes only if the key is still at `revision`. Resolves with the new revision, or undefined if it was not. */
  async replace(key: string, value: object, revision: number): Promise<number | undefined> {
    const text = encodeStored(value);
    let mayBeStored = false;
    try {
      return await this.link.persist(() =>
        this.link.requests
          .publish(this.subjectOf(key), text, [EXPECTED_REVISION, String(revision)])
          .catch((error: unknown) => {
            mayBeStored ||= ![WRONG_REVISION, WRITE_UNDER_WAY].includes(apiErrorOf(error) ?? 0);
            throw error;
          }),
      );
    } catch (error) {
      if (apiErrorOf(error) !== WRONG_REVISION) throw error;
      if (!mayBeStored) return undefined;
      // An earlier try may have been stored although its answer was lost.
      const entry = await this.read(key);
      return entry?.text === text ? entry.seq : undefined;
    }
  }

  /** Changes a record without losing another writer's change. `change` returns undefined to leave it as it is. */
  async update<T extends object>(
    key: string,
    schema: z.ZodType<T>,
    change: (current: T | undefined) => T | undefined,
  ): Promise<T | undefined> {
    for (;;) {
      const entry = await this.read(key);
      const current = entry?.text ? decodeStored(key, entry.text, schema) : undefined;
      const next = change(current);
      if (!next) return current;
      if (await this.replace(key, next, entry?.seq ?? NEVER_WRITTEN)) return next;
    }
  }

  async remove(key: string): Promise<void> {
    await this.link.persist(() => this.link.requests.publish(this.subjectOf(key), '', ['KV-Operation', 'DEL']));
  }

  /** Makes the keys that were removed before a time as if never written. Resolves with the size of each mark. */
  async dropMarks(filter: string, before: number): Promise<number[]> {
    const { link } = this;
    const source = this.source(filter);
    const marks = (await scan(link, source)).filter(({ text, time }) => text === '' && time < before);
    // Only up to the mark, as the key may have been written again since.
    for (const { subject, seq } of marks)
      await link.persist(() => link.jsm.streams.purge(source.stream, { filter: subject, seq: seq + 1 }));
    return marks.map(({ subject }) => subject.length + MARK_BYTES);
  }

  /** The records under a filter, oldest write first. */
  async list<T>(filter: string, schema: z.ZodType<T>): Promise<Map<string, T>> {
    const latest = new Map<string, Entry>();
    for (const entry of await scan(this.link, { ...this.source(filter), from: this.floorOf(filter) }))
      latest.set(this.keyOf(entry), entry);
    const present = [...latest].filter(([, { text }]) => text !== '');
    return new Map(present.map(([key, { text }]) => [key, decodeStored(key, text, schema)]));
  }

  /** What was written under a filter after a revision, oldest first. A removed record has no value. */
  async changes<T>(
    filter: string,
    schema: z.ZodType<T>,
    after: number,
  ): Promise<{ key: string; value?: T; revision: number }[]> {
    return (await scan(this.link, { ...this.source(filter), from: after + 1 })).map((entry) => {
      const key = this.keyOf(entry);
      return { key, value: entry.text === '' ? undefined : decodeStored(key, entry.text, schema), revision: entry.seq };
    });
  }

  /** Passes on each record under a filter, and then each change. A removed record is undefined. */
  watch<T>(
    filter: string,
    schema: z.ZodType<T>,
    onChange: (key: string, record: Versioned<T> | undefined) => void,
  ): Tail {
    const leading = { marks: 0, floor: 0, ended: false };
    const watching = tail(this.link, { ...this.source(filter), from: this.floorOf(filter) }, (entry) => {
      const key = this.keyOf(entry);
      leading.ended ||= entry.text !== '';
      if (!leading.ended) Object.assign(leading, { marks: leading.marks + 1, floor: entry.seq + 1 });
      onChange(
        key,
        entry.text === '' ? undefined : { value: decodeStored(key, entry.text, schema), revision: entry.seq },
      );
    });
    const caughtUp = watching.caughtUp.then(async () => {
      if (leading.marks >= MARKS_WORTH_A_FLOOR) await this.put(floorKey(filter), { revision: leading.floor });
    });
    caughtUp.catch(() => {});
    return { ...watching, caughtUp };
  }

  private async floorOf(filter: string): Promise<number> {
    return (await this.get(floorKey(filter), floorSchema))?.value.revision ?? 1;
  }

  /** A removed record has no text. */
  private read(key: string): Promise<{ seq: number; text: string } | undefined> {
    return this.link.persist(() => this.link.requests.newest(`KV_${this.bucket}`, this.subjectOf(key)));
  }

  private subjectOf(key: string): string {
    if (!/^[-/=.\w]+$/.test(key)) throw new Error(`${JSON.stringify(key)} cannot be the key of a record.`);
    return this.keyPrefix + key;
  }

  private source(filter: string): { stream: string; filter: string } {
    return { stream: `KV_${this.bucket}`, filter: this.keyPrefix + filter };
  }

  private keyOf({ subject }: Entry): string {
    return subject.slice(this.keyPrefix.length);
  }
}

function floorKey(filter: string): string {
  return `floor.${digest(filter, 24)}`;
}
