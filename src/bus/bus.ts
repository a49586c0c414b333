import { setMaxListeners } from 'node:events';
import { Blobs } from './blobs.js';
import { type Envelope, encodeMail } from './envelope.js';
import { Link, type LinkOptions } from './link.js';
import { provision } from './provision.js';
import { Services } from './services.js';
import { Store } from './store.js';
import { Subjects } from './subjects.js';
import { type Entry, placeAt, type Source, scan, type Tail, tail } from './tail.js';

export interface BusOptions extends LinkOptions {
  team: string;
  /** Copies of a new team's streams. The default is three on a cluster. */
  replicas?: number;
}

/** The three logs of a team: what was sent to inboxes, what was announced, and announcements that are kept for good. */
export type Log = 'mail' | 'events' | 'journal';

export type Encoded = [subject: string, text: string];

export type Range = Omit<Source, 'stream'>;

const IN_FLIGHT = 500;

/** One team's share of a NATS server. */
export class Bus {
  readonly blobs: Blobs;
  readonly services: Services;

  private constructor(
    private readonly link: Link,
    readonly subjects: Subjects,
    readonly store: Store,
  ) {
    this.blobs = new Blobs(link, subjects.storage('blobs'));
    this.services = new Services(link, subjects);
  }

  static async open(options: BusOptions): Promise<Bus> {
    const link = await Link.open(options);
    setMaxListeners(0, link.signal);
    try {
      const subjects = new Subjects(options.team);
      await provision(link, subjects, options.replicas ?? (link.clustered ? 3 : 1));
      return new Bus(link, subjects, new Store(link, subjects.storage('state')));
    } catch (error) {
      await link.close();
      throw error;
    }
  }

  /** Aborts when the bus is closed or has failed for good. */
  get signal(): AbortSignal {
    return this.link.signal;
  }

  /** Stores mail in the order given, and resolves with the place of the last. After a fault some is stored twice. */
  post(mail: readonly Envelope[]): Promise<number> {
    return this.append(mail.map((envelope) => this.encode(envelope)));
  }

  /** Mail as `append` takes it. Throws if it is too large. */
  encode(envelope: Envelope): Encoded {
    return [this.subjects.inbox(envelope.to), encodeMail(envelope)];
  }

  /** Publishes events for watchers, and keeps each in the journals that it names. */
  async announce(events: readonly { envelope: Envelope; journals: readonly string[] }[]): Promise<void> {
    await this.append(
      events.flatMap(({ envelope, journals }) => {
        const text = JSON.stringify(envelope);
        const subjects = [this.subjects.event(envelope.type), ...journals.map((name) => this.subjects.journal(name))];
        return subjects.map((subject): Encoded => [subject, text]);
      }),
    );
  }

  tail(log: Log, range: Range, onEntry: (entry: Entry) => void): Tail {
    return tail(this.link, { stream: this.subjects.storage(log), ...range }, onEntry);
  }

  /** The events from this moment on, until the bus closes. Those announced while it is disconnected are missed. */
  listen(kind = '>'): AsyncIterable<{ string(): string }> & { unsubscribe(): void } {
    return this.link.nc.subscribe(this.subjects.event(kind));
  }

  scan(log: Log, range: Range): Promise<Entry[]> {
    return scan(this.link, { stream: this.subjects.storage(log), ...range });
  }

  /** The place of a log's newest message, or 0. */
  async end(log: Log): Promise<number> {
    return (await this.link.persist(() => this.link.jsm.streams.info(this.subjects.storage(log)))).state.last_seq;
  }

  /** When a log's oldest message was stored, if it has one. */
  async oldestTime(log: Log): Promise<number | undefined> {
    const { state } = await this.link.persist(() => this.link.jsm.streams.info(this.subjects.storage(log)));
    return state.messages > 0 ? Date.parse(state.first_ts) : undefined;
  }

  /** The place of a log's first message from a time on. */
  placeAt(log: Log, time: Date): Promise<number> {
    return placeAt(this.link, this.subjects.storage(log), time);
  }

  async newest(log: Log, subject: string): Promise<Omit<Entry, 'time'> | undefined> {
    const message = await this.link.persist(() => this.link.requests.newest(this.subjects.storage(log), subject));
    return message && { ...message, subject };
  }

  /** Drops the mail that was stored before `time`, but none from the place `keepFrom` on. */
  async trimMail(time: Date, keepFrom: number): Promise<void> {
    const { link } = this;
    const stream = this.subjects.storage('mail');
    const { state } = await link.persist(() => link.jsm.streams.info(stream));
    if (state.messages === 0 || new Date(state.first_ts) >= time) return;
    const seq = Math.min(keepFrom, await placeAt(link, stream, time));
    if (seq > state.first_seq) await link.persist(() => link.jsm.streams.purge(stream, { seq }));
  }

  fail(error: unknown): void {
    this.link.fail(error);
  }

  close(): Promise<void> {
    return this.link.close();
  }

  /** As `post`, for what is encoded already. */
  async append(messages: readonly Encoded[]): Promise<number> {
    let stored = 0;
    let place = 0;
    while (stored < messages.length) {
      // All from the first failure on is sent again, so that a later message is never the only copy before an earlier.
      await this.link.persist(async () => {
        const window = messages.slice(stored, stored + IN_FLIGHT);
        for (const result of await Promise.allSettled(
          window.map(([subject, text]) => this.link.requests.publish(subject, text)),
        )) {
          if (result.status === 'rejected') throw result.reason;
          place = result.value;
          stored++;
        }
      });
    }
    return place;
  }
}
