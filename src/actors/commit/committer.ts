import type { Bus } from '../../bus/bus.js';
import type { Envelope } from '../../bus/envelope.js';
import type { JobRecord } from '../job.js';
import { copyOf, isForLeaf, type Mail } from '../mail.js';
import {
  type Commit,
  emptyTables,
  linesOf,
  type Row,
  type RowChanges,
  setRow,
  TABLES,
  type Table,
  type Tables,
} from '../stored/commit.js';
import { type PackedRecord, recordKey, recordText } from '../stored/record.js';
import type { Changes } from './changes.js';

/** Another router has written to the log. What was not known to be committed by then may or may not be. */
class Deposed extends Error {}

export function unlessDeposed(error: unknown): undefined {
  if (!(error instanceof Deposed)) throw error;
  return undefined;
}

export interface Listeners {
  /** Before they are committed, so that what follows from them can share the write. */
  onMail(mail: Mail): void;
  onOrder(key: string, job: JobRecord): void;
  onCommit(rows: RowChanges, records: Iterable<PackedRecord>, seq: number): void;
  onDeposed(): void;
}

/** Where a term finds the log: its end, its tables, and how far it has been acted on. */
export interface Start {
  end: number;
  tables: Tables;
  written: number;
  published: number;
}

/** Past this many unpublished messages, commits wait for them. */
const LONGEST_BACKLOG = 20_000;

class Batch {
  readonly rows: RowChanges = emptyTables();
  readonly records = new Map<string, PackedRecord>();
  readonly messages: Commit['messages'] = [];
  /** A checkpoint's: the log may be cut short behind it. */
  isCheckpoint = false;
  settle: (error?: unknown) => void = () => {};
  readonly stored = new Promise<void>((resolve, reject) => {
    this.settle = (error) => (error ? reject(error) : resolve());
  });
}

/**
 * The one place that commits. Changes hold at once for the turns that follow, and all that gather while promises
 * settle, or while the last write is under way, are stored by one write that is fenced by the log's end. Nothing leaves
 * the router before that write is acknowledged.
 */
export class Committer {
  /** With the changes that are not committed yet. */
  readonly tables: Tables;
  /** The place of the last commit. */
  end: number;
  private after = 0;
  private readonly term: string;
  private open: Batch | undefined;
  private writing: Batch | undefined;
  private failure: unknown;
  private numbered: number;
  private written: number;
  private published: number;
  /** The place of the last commit that held records or messages. */
  private unsettled: number;
  /** The last commit that held every row: its place, its length, and the length of all since. */
  private base = { first: 0, length: 0, since: 0 };

  constructor(
    private readonly bus: Bus,
    start: Start,
    private readonly listeners: Listeners,
  ) {
    ({ tables: this.tables, end: this.end, written: this.written, published: this.published } = start);
    this.unsettled = start.end;
    this.term = bus.clock.newId();
    this.numbered = [...start.tables.waiting.keys()].reduce((last, n) => Math.max(last, Number(n)), 0);
  }

  add({ record, jobs, alarm, taken = [], events = [], mail = [] }: Changes): void {
    const batch = this.batch();
    const { tables } = this;
    if (record) batch.records.set(recordKey(record.identity), record);
    if (alarm && (alarm[1] || tables.alarm.has(alarm[0]))) this.set(batch, 'alarm', ...alarm);
    for (const { direct } of taken) {
      // Mail that is sent and taken in one commit leaves only its copy.
      if (direct === undefined) continue;
      if (batch.rows.waiting.delete(String(direct))) tables.waiting.delete(String(direct));
      else this.set(batch, 'waiting', String(direct), undefined);
    }
    for (const event of events) batch.messages.push(...this.bus.encodeEvent(event));
    for (const envelope of mail) this.send(batch, envelope);
    for (const [key, job] of jobs ?? []) {
      const isNew = !tables.job.has(key);
      this.set(batch, 'job', key, job);
      if (job && isNew) this.listeners.onOrder(key, job);
    }
  }

  /** Direct mail that is added from now on comes after the mail stream's up to this place. */
  comeAfter(place: number): void {
    this.after = Math.max(this.after, place);
  }

  /** Resolves once all that was added is committed. */
  stored(): Promise<void> {
    return this.failure ? Promise.reject(this.failure) : ((this.open ?? this.writing)?.stored ?? Promise.resolve());
  }

  /** As `stored`, and makes sure that no other router had taken over at the call. On a cluster only a write shows that. */
  async confirm(): Promise<void> {
    if (this.open || this.bus.clustered) return this.batch().stored;
    await this.stored();
    if ((await this.bus.commits.newestHead())?.term !== this.term) await this.batch().stored;
  }

  /** Notes that the records of the commits up to a place are written out, and drops the commits that nobody needs. */
  async checkpoint(written: number): Promise<void> {
    this.written = Math.max(this.written, written);
    const batch = Object.assign(this.batch(), { isCheckpoint: true });
    const needed = Math.min(this.written, this.published) + 1;
    await batch.stored;
    await this.bus.commits.dropBefore(Math.min(this.base.first, this.isSettled ? Infinity : needed));
  }

  /** Whether the log holds nothing that is yet to be written out or published. */
  get isSettled(): boolean {
    return Math.min(this.written, this.published) >= this.unsettled;
  }

  /** For messages of the commits so far. */
  publish(messages: Commit['messages']): void {
    const { end } = this;
    this.bus.outlet.add(messages, () => {
      this.published = end;
    });
  }

  private send(batch: Batch, envelope: Envelope): void {
    batch.messages.push([this.bus.subjects.inbox(envelope.to), copyOf(envelope)]);
    if (isForLeaf(envelope)) return;
    const { after } = this;
    const direct = ++this.numbered;
    this.set(batch, 'waiting', String(direct), { after, envelope });
    this.listeners.onMail({ seq: after, time: 0, envelope, direct });
  }

  private set<Name extends Table>(batch: Batch, table: Name, key: string, row: Row<Name> | undefined): void {
    setRow(this.tables[table] as Map<string, Row<Name>>, key, row);
    (batch.rows[table] as Map<string, Row<Name> | undefined>).set(key, row);
  }

  private batch(): Batch {
    if (this.open) return this.open;
    const batch = new Batch();
    batch.stored.catch(() => {});
    if (this.failure) batch.settle(this.failure);
    else {
      this.open = batch;
      if (!this.writing) this.writeSoon();
    }
    return batch;
  }

  private writeSoon(): void {
    this.bus.clock.after(0, () => void this.write().catch((error: unknown) => this.fail(error)));
  }

  private async write(): Promise<void> {
    const { bus, base } = this;
    if (bus.outlet.backlog > LONGEST_BACKLOG) await bus.outlet.flush();
    const batch = this.open as Batch;
    [this.writing, this.open] = [batch, undefined];
    // Every row is written again only once the log has grown by as much, so that many rows cost no more than few.
    const whole = base.first === 0 || (batch.isCheckpoint && base.since >= base.length);
    const records = new Map([...batch.records].map(([key, record]) => [key, recordText(record)]));
    const { messages } = batch;
    const lines = linesOf({ rows: whole ? this.tables : batch.rows, records, messages });
    const isBare = records.size + messages.length === 0;
    const { term, written, published } = this;
    const head = { term, written, published, settled: isBare && this.isSettled, whole };

    const places = await bus.commits.append(head, lines, this.end);
    if (!places) throw new Deposed();

    const length = lines.reduce((sum, line) => sum + line.length, 0);
    this.base = whole ? { first: places.first, length, since: 0 } : { ...base, since: base.since + length + 1 };
    this.end = places.seq;
    if (!isBare) {
      this.unsettled = places.seq;
      this.publish(messages);
    }
    this.writing = undefined;
    if (this.open) this.writeSoon();
    if (!isBare || !batch.isCheckpoint || TABLES.some((table) => batch.rows[table].size > 0))
      this.listeners.onCommit(batch.rows, batch.records.values(), places.seq);
    batch.settle();
  }

  private fail(error: unknown): void {
    this.failure = error;
    for (const batch of [this.writing, this.open]) batch?.settle(error);
    this.open = undefined;
    if (error instanceof Deposed) this.listeners.onDeposed();
    else this.bus.fail(error);
  }
}
