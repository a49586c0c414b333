// The server's streams, in memory. It forgets nothing, so that it can also answer as it would have a while ago.
import type { WriteOptions } from '../../src/bus/streams.js';
import { Subjects } from '../../src/bus/subjects.js';
import type { Entry } from '../../src/bus/tail.js';
import type { Time } from './time.js';

export interface Message extends Entry {
  /** When it was replaced or purged. */
  goneAt: number;
}

export const NOW = Number.MAX_VALUE;
export const subjects = new Subjects('simulation');
export const HOT = `$KV.${subjects.storage('state')}.`;
export const ARCHIVE = `$O.${subjects.storage('blobs')}.C.archive.`;
export const COMMITS = `$O.${subjects.storage('blobs')}.C.commits`;

const patterns = new Map<string, RegExp>();

export function matches(filter: string | undefined, subject: string) {
  if (filter === undefined || filter === subject) return true;
  if (!filter.endsWith('*') && !filter.endsWith('>')) return false;
  if (!patterns.has(filter))
    patterns.set(filter, RegExp(`^${filter.replace(/[.$]/g, '\\$&').replaceAll('*', '[^.]+').replace('>', '.+')}$`));
  return patterns.get(filter).test(subject);
}

const wasThere = ({ time, goneAt }: Message, asOf: number) => time <= asOf && asOf < goneAt;

export class Stream {
  /** By place. */
  readonly messages: Message[] = [];
  readonly readers = new Set<(message: Message) => void>();
  private readonly present = new Set<Message>();
  private readonly bySubject = new Map<string, Message[]>();

  constructor(private readonly stamp: () => number) {}

  add(subject: string, text: string, replaces = false) {
    const message = { seq: this.messages.length + 1, subject, text, time: this.stamp(), goneAt: Infinity };
    const earlier = this.bySubject.get(subject) ?? [];
    if (replaces && this.present.delete(earlier.at(-1))) earlier.at(-1).goneAt = message.time;
    earlier.push(message);
    this.bySubject.set(subject, earlier);
    this.messages.push(message);
    this.present.add(message);
    for (const reader of this.readers) reader(message);
    return message;
  }

  newest(subject: string, asOf = NOW) {
    return this.bySubject.get(subject)?.findLast((message) => wasThere(message, asOf));
  }

  read(filter?: string, from = 1, asOf = NOW) {
    const some = asOf === NOW && from === 1 ? [...this.present] : this.messages.slice(from - 1);
    return some.filter((each) => wasThere(each, asOf) && matches(filter, each.subject));
  }

  end(asOf = NOW) {
    return this.messages.findLast(({ time }) => time <= asOf)?.seq ?? 0;
  }

  purge(before: number, filter?: string) {
    const time = this.stamp();
    for (const message of this.bySubject.get(filter) ?? this.read(filter))
      if (message.seq < before && this.present.delete(message)) message.goneAt = time;
  }

  /** As when it is put back from a backup: the places of its last messages are used again. */
  loseLast(count: number) {
    for (const { subject } of this.messages.splice(-count)) this.present.delete(this.bySubject.get(subject).pop());
  }
}

export class Server {
  readonly mail = new Stream(() => this.stamp());
  readonly journal = new Stream(() => this.stamp());
  readonly events = new Stream(() => this.stamp());
  readonly state = new Stream(() => this.stamp());
  readonly archive = new Stream(() => this.stamp());
  readonly blobs = new Map<string, string>();
  /** Who answers each question, by its name. */
  readonly services = new Map<string, (question: string, reply: (answer: string) => void) => void>();
  private readonly byName = new Map([
    [subjects.storage('mail'), this.mail],
    [subjects.storage('journal'), this.journal],
    [subjects.storage('events'), this.events],
    [`KV_${subjects.storage('state')}`, this.state],
    [`OBJ_${subjects.storage('blobs')}`, this.archive],
  ]);
  /** No answer speaks of an earlier moment. */
  horizon = 0;
  private stamped = 0;

  constructor(private readonly time: Time) {}

  get streams() {
    return [...this.byName.values()];
  }

  named(name: string) {
    return this.byName.get(name);
  }

  publish(subject: string, text: string) {
    const log = subject.endsWith('.inbox') ? this.mail : subject.includes('.journal.') ? this.journal : this.events;
    return log.add(subject, text).seq;
  }

  /** The record's place, or undefined if it is refused. */
  write(subject: string, text: string, { expected, rollsUp }: WriteOptions = {}) {
    const stream = subject.startsWith(HOT) ? this.state : this.archive;
    if (expected !== undefined && expected !== (stream.newest(subject)?.seq ?? 0)) return undefined;
    return stream.add(subject, text, stream === this.state || rollsUp).seq;
  }

  /** The hot state's records under a filter, by key. */
  records(filter: string) {
    const present = this.state.read(HOT + filter).filter(({ text }) => text !== '');
    return new Map(present.map(({ subject, text }) => [subject.slice(HOT.length), text]));
  }

  forgetBeforeNow() {
    this.horizon = this.stamp();
  }

  /** Like no other, as a server's nanoseconds are. */
  private stamp() {
    this.stamped = Math.max(this.time.now, this.stamped + 0.001);
    return this.stamped;
  }
}
