import { z } from 'zod';
import { type Clock, sleep } from '../common/clock.js';
import { decodeStored, encodeStored, unlessDamaged } from './stored.js';
import type { Streams } from './streams.js';
import type { Entry, Tail } from './tail.js';

const headSchema = z.object({
  /** The term of the router that wrote it. */
  term: z.string(),
  /** The places up to which commits' records have been written out, and their mail and events published. */
  written: z.number(),
  published: z.number(),
  /** No commit, this one included, holds anything that is not. */
  settled: z.boolean(),
  /** It holds every row, so that no earlier commit is needed for them. */
  whole: z.boolean(),
});
export type Head = z.infer<typeof headSchema>;

const partSchema = headSchema.extend({ part: z.number(), parts: z.number() });

export interface StoredCommit {
  /** The place of its last message. */
  seq: number;
  head: Head;
  lines: string[];
}

interface Options {
  stream: string;
  subject: string;
  clock: Clock;
  warn(text: string): void;
}

// In UTF-16 units, so that a message stays within the server's default payload.
const LONGEST_PART = 250_000;
// Time for a cluster's deposed leader to learn that it is one.
const DOUBT = { tries: 20, ms: 50 };

/**
 * A team's commits, on one subject. Each is lines of text under a head, and is stored only if the log still ends where
 * its writer left it. One that is too large for a message takes several, and counts once the last is there.
 */
export class CommitLog {
  constructor(
    private readonly streams: Streams,
    private readonly options: Options,
  ) {}

  /** Undefined if another has written after `end`. The commit may have been stored before that all the same. */
  async append(head: Head, lines: readonly string[], end: number): Promise<{ first: number; seq: number } | undefined> {
    const parts = split(lines.join('\n'));
    const places: number[] = [];
    for (const [part, text] of parts.entries()) {
      const seq = await this.write(
        `${encodeStored({ ...head, part, parts: parts.length })}\n${text}`,
        places.at(-1) ?? end,
      );
      if (seq === undefined) return undefined;
      places.push(seq);
    }
    return { first: places[0] ?? end, seq: places.at(-1) ?? end };
  }

  /** Undefined for an empty log, and for a damaged head. */
  async newestHead(): Promise<Head | undefined> {
    const newest = await this.streams.newest(this.options.stream, this.options.subject);
    return newest && this.headOf(newest);
  }

  /** Passes on each commit that is complete, and the place of each message. */
  tail(from: number, onCommit: (commit: StoredCommit) => void, onPlace?: (seq: number) => void): Tail {
    const { stream, subject: filter } = this.options;
    let texts: string[] = [];
    return this.streams.tail({ stream, filter, from }, (entry) => {
      const { seq } = entry;
      const head = this.headOf(entry);
      onPlace?.(seq);
      if (head?.part !== texts.length) texts = [];
      if (head?.part !== texts.length) return;
      if (texts.push(entry.text.slice(entry.text.indexOf('\n') + 1)) === head.parts)
        onCommit({ seq, head, lines: texts.splice(0).join('').split('\n') });
    });
  }

  /** The commits that are stored now, and the place at which the log ends. */
  async read(from = 1): Promise<{ commits: StoredCommit[]; end: number }> {
    const found = { commits: [] as StoredCommit[], end: 0 };
    const reading = this.tail(
      from,
      (commit) => found.commits.push(commit),
      (end) => Object.assign(found, { end }),
    );
    await reading.caughtUp.finally(reading.stop);
    return found;
  }

  dropBefore(place: number): Promise<void> {
    return this.streams.purge(this.options.stream, place, this.options.subject);
  }

  /** A refusal may be of a repeat of what was stored, and on a cluster it may be false. */
  private async write(text: string, expected: number): Promise<number | undefined> {
    const { streams, options } = this;
    for (let tries = 1; ; tries++) {
      const written = await streams.write(options.subject, text, { expected });
      if ('seq' in written) return written.seq;
      const newest = await streams.newest(options.stream, options.subject);
      if (newest && newest.seq > expected) return newest.text === text ? newest.seq : undefined;
      if (!streams.clustered || tries === DOUBT.tries) return undefined;
      await sleep(options.clock, DOUBT.ms);
    }
  }

  private headOf({ seq, text }: Pick<Entry, 'seq' | 'text'>): z.infer<typeof partSchema> | undefined {
    const [line = ''] = text.split('\n', 1);
    try {
      return decodeStored(`commit ${seq}`, line, partSchema, this.options.stream);
    } catch (error) {
      unlessDamaged(error);
      this.options.warn((error as Error).message);
      return undefined;
    }
  }
}

/** Never between the two halves of a character. */
function split(text: string): string[] {
  const parts: string[] = [];
  for (let from = 0; from < text.length || parts.length === 0; from += parts.at(-1)?.length ?? 0) {
    const end = from + LONGEST_PART;
    parts.push(text.slice(from, (text.codePointAt(end - 1) ?? 0) > 0xffff ? end + 1 : end));
  }
  return parts;
}
