import { setMaxListeners } from 'node:events';
import { type Clock, systemClock } from '../common/clock.js';
import { Blobs } from './blobs.js';
import { CommitLog } from './commit-log.js';
import { type Envelope, encodeMail } from './envelope.js';
import { jetStream } from './jetstream.js';
import { Link, type LinkOptions } from './link.js';
import { Outlet } from './outlet.js';
import { provision } from './provision.js';
import type { ServerFolder } from './server/folder.js';
import { Services } from './services.js';
import { Store } from './store.js';
import { type Encoded, type Streams, scan } from './streams.js';
import { Subjects } from './subjects.js';
import type { Entry, Source, Tail } from './tail.js';

export interface BusOptions extends LinkOptions {
  team: string;
  /** Copies of a new team's streams. The default is three on a cluster. */
  replicas?: number;
  /** Where the server keeps its files, if it is Troupe's own. */
  folder?: ServerFolder;
}

/** What a bus stands on: a real server, or a simulated one. */
export interface Connection {
  subjects: Subjects;
  streams: Streams;
  blobs: Blobs;
  services: Services;
  clock: Clock;
  /** Gets sentences for a person. */
  notify(text: string): void;
  /** Says why two hosts might both get one piece of work here, if they might. */
  clusterFlaw?(): Promise<string | undefined>;
}

/** The three logs of a team: what was sent to inboxes, what was announced, and announcements that are kept for good. */
export type Log = 'mail' | 'events' | 'journal';

export type Range = Omit<Source, 'stream'>;

/** One team's share of a NATS server. */
export class Bus {
  readonly subjects: Subjects;
  /** The hot state: the roster, the members, and whatever is unfinished. */
  readonly store: Store;
  /** Records that are kept for good and only ever looked up by key. No host reads them at its start. */
  readonly archive: Store;
  readonly commits: CommitLog;
  /** Every read of a log in this process waits for what is on its way through here. */
  readonly outlet: Outlet;
  readonly blobs: Blobs;
  readonly services: Services;
  readonly clock: Clock;
  private readonly streams: Streams;
  private readonly warned = new Set<string>();

  constructor(private readonly connection: Connection) {
    const { subjects, streams, clock } = connection;
    this.subjects = subjects;
    this.streams = streams;
    this.blobs = connection.blobs;
    this.services = connection.services;
    this.clock = clock;
    const [state, blobs] = [subjects.storage('state'), subjects.storage('blobs')];
    const shared = { clock, warn: (text: string) => this.warn(text) };
    this.store = new Store(streams, { ...shared, stream: `KV_${state}`, prefix: `$KV.${state}.` });
    // Beside the blobs' chunks, so that a team needs no more streams than its account was given.
    const prefix = `$O.${blobs}.C.archive.`;
    this.archive = new Store(streams, { ...shared, stream: `OBJ_${blobs}`, prefix, rollsUp: true });
    this.commits = new CommitLog(streams, { ...shared, stream: `OBJ_${blobs}`, subject: `$O.${blobs}.C.commits` });
    this.outlet = new Outlet(streams, subjects, clock);
  }

  static async open(options: BusOptions): Promise<Bus> {
    const link = await Link.open(options);
    setMaxListeners(0, link.signal);
    try {
      const subjects = new Subjects(options.team);
      await provision(link, subjects, options);
      const flaw = await link.clusterFlaw();
      if (flaw) options.notify(`warning: ${flaw} Until then each side effect waits for \`troupe approve\`.`);
      const [blobs, services] = [new Blobs(link, subjects.storage('blobs')), new Services(link, subjects)];
      return new Bus({
        subjects,
        streams: jetStream(link),
        blobs,
        services,
        clock: systemClock,
        notify: options.notify,
        clusterFlaw: () => link.clusterFlaw(),
      });
    } catch (error) {
      await link.close();
      throw error;
    }
  }

  /** Aborts when the bus is closed or has failed for good. */
  get signal(): AbortSignal {
    return this.streams.signal;
  }

  get clustered(): boolean {
    return this.streams.clustered;
  }

  /** Stores mail in the order given, and resolves with the place of the last. After a fault some is stored twice. */
  post(mail: readonly Envelope[]): Promise<number> {
    return this.append(mail.map((envelope) => this.encode(envelope)));
  }

  /** Mail as `append` takes it. Throws if it is too large. */
  encode(envelope: Envelope): Encoded {
    return [this.subjects.inbox(envelope.to), encodeMail(envelope)];
  }

  /** An event for watchers, and once more for each journal that it names. */
  encodeEvent({ envelope, journals }: { envelope: Envelope; journals: readonly string[] }): Encoded[] {
    const text = JSON.stringify(envelope);
    const subjects = [this.subjects.event(envelope.type), ...journals.map((name) => this.subjects.journal(name))];
    return subjects.map((subject) => [subject, text]);
  }

  /** As `post`, for what is encoded already. */
  append(messages: readonly Encoded[]): Promise<number> {
    return this.streams.append(messages);
  }

  tail(log: Log, range: Range, onEntry: (entry: Entry) => void): Tail {
    const from = this.outlet.flush().then(() => range.from ?? 1);
    return this.streams.tail(this.source(log, { ...range, from }), onEntry);
  }

  /** The events from this moment on, until the bus closes. Those announced while it is disconnected are missed. */
  listen(kind = '>'): ReturnType<Streams['listen']> {
    return this.streams.listen(this.subjects.event(kind));
  }

  async scan(log: Log, range: Range, most?: number): Promise<Entry[]> {
    await this.outlet.flush();
    return scan(this.streams, this.source(log, range), most);
  }

  async extent(log: Log): ReturnType<Streams['extent']> {
    await this.outlet.flush();
    return this.streams.extent(this.subjects.storage(log));
  }

  /** The place of a log's newest message, or 0. */
  async end(log: Log): Promise<number> {
    return (await this.extent(log)).end;
  }

  /** The place of a log's first message from a time on. */
  placeAt(log: Log, time: number): Promise<number> {
    return this.streams.placeAt(this.subjects.storage(log), time);
  }

  async newest(log: Log, subject: string): ReturnType<Streams['newest']> {
    await this.outlet.flush();
    return this.streams.newest(this.subjects.storage(log), subject);
  }

  /** Drops the mail before a place: all of it, or that on one subject. */
  purgeMail(before: number, subject?: string): Promise<void> {
    return this.streams.purge(this.subjects.storage('mail'), before, subject);
  }

  /** Tells the person, once. */
  warn(text: string): void {
    if (!this.warned.has(text)) this.connection.notify(text);
    this.warned.add(text);
  }

  async clusterFlaw(): Promise<string | undefined> {
    return this.connection.clusterFlaw?.();
  }

  fail(error: unknown): void {
    this.streams.fail(error);
  }

  close(): Promise<void> {
    return this.streams.close();
  }

  private source(log: Log, { filter, from }: Range): Source {
    // Mail is purged by inbox, which would move a reader that has no filter.
    const all = log === 'mail' && this.streams.purgeMovesReaders ? this.subjects.conversation : undefined;
    return { stream: this.subjects.storage(log), filter: filter ?? all, from };
  }
}
