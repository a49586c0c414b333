import type { Bus } from '../bus/bus.js';
import type { Envelope } from '../bus/envelope.js';
import { Alarms } from './alarms.js';
import { type NearRouter, PATIENCE_MS, type Reply, type RouterRequest } from './ask-router.js';
import { afterReport } from './changes.js';
import { Checkpoints } from './checkpoints.js';
import { Committer, unlessDeposed } from './committer.js';
import { Halts } from './halts.js';
import type { Identity } from './identity.js';
import type { JobReport } from './job.js';
import type { Jobs } from './jobs.js';
import type { Progress } from './lease.js';
import { wakeMail } from './mail.js';
import type { Placement } from './placement.js';
import { recordText } from './record.js';
import { Records } from './records.js';
import { recover } from './recovery.js';
import { haltedBy, type Registry } from './registry.js';
import { Router } from './router.js';
import type { Sender } from './sender.js';
import { Turns } from './turns.js';

export interface TermParts {
  bus: Bus;
  host: string;
  placement: Placement;
  sender: Sender;
  registry: Registry;
  jobs: Jobs;
}

interface TermListeners {
  onProgress(): void;
  /** Stores the progress at once, and resolves with whether the lease is still this host's. */
  save(): Promise<boolean>;
  onDeposed(): void;
}

// In UTF-16 units, so that it stays within the server's default payload.
const LONGEST_RECORD_IN_REPLY = 250_000;

/** One host's time as the router, from its first commit until it closes or another host commits. */
export class Term implements NearRouter {
  private readonly records: Records;
  private readonly committer: Committer;
  private readonly checkpoints: Checkpoints;
  private readonly alarms: Alarms;
  private readonly waiters = new Set<() => void>();
  private working: { router: Router; turns: Turns; halts: Halts } | undefined;
  private isOpen = true;

  private constructor(
    private readonly parts: TermParts,
    private readonly listeners: TermListeners,
    start: Awaited<ReturnType<typeof recover>>,
  ) {
    const { bus, jobs } = parts;
    this.records = new Records(bus);
    this.alarms = new Alarms(bus.clock, (sleepers) => this.wake(sleepers));
    this.committer = new Committer(bus, start, {
      onMail: (mail) => this.working?.router.hand(mail),
      onOrder: (key, job) => jobs.ordered(key, job),
      onCommit: (rows, records, seq) => {
        this.records.committed(records);
        this.checkpoints.soon();
        this.alarms.note(rows.alarm);
        if (this.working) jobs.board.change(rows.job, seq);
      },
      onDeposed: () => {
        this.isOpen = false;
        listeners.onDeposed();
      },
    });
    this.checkpoints = new Checkpoints(bus, this.committer, this.records);
  }

  /** Undefined if another host has committed meanwhile. */
  static async begin(parts: TermParts, progress: Progress, listeners: TermListeners): Promise<Term | undefined> {
    const [start, end] = await Promise.all([recover(parts.bus), parts.bus.end('mail')]);
    const term = new Term(parts, listeners, start);
    const { committer, records, checkpoints } = term;
    committer.publish(start.messages);
    records.committed(start.records);
    try {
      await committer.confirm();
      if (start.records.length > 0) await checkpoints.now();
    } catch (error) {
      checkpoints.stop();
      return unlessDeposed(error);
    }
    term.work(progress, end);
    return term;
  }

  /** How far the mail has been dealt with by committed turns. Undefined once it is deposed. */
  async progress(): Promise<Progress | undefined> {
    const progress = this.working?.router.progress;
    return this.committer.stored().then(() => progress, unlessDeposed);
  }

  /** Offers the parked their mail again. */
  unpark(): void {
    this.working?.router.unpark();
  }

  /** Wakes every machine with work under way, since the host that was doing it may be gone. */
  wakeBusy(): void {
    this.wake([...this.committer.tables.alarm.values()].flatMap(({ identity, busy }) => (busy ? identity : [])));
    this.alarms.ring();
  }

  answer(request: RouterRequest, isFar = false): Promise<Reply | undefined> {
    return this.isOpen ? this.carryOut(request, isFar).catch(unlessDeposed) : Promise.resolve(undefined);
  }

  async hand(mail: readonly Envelope[], after: number): Promise<Reply | undefined> {
    if (!this.isOpen) return undefined;
    this.comeAfter(after);
    this.committer.add({ mail: [...mail] });
    return this.committer.stored().then(() => ({}), unlessDeposed);
  }

  /** Lets the turns under way end, and leaves nothing in the log that is yet to be written out or published. */
  async close(): Promise<void> {
    this.isOpen = false;
    this.alarms.stop();
    this.working?.halts.stop();
    await this.working?.router.close();
    await this.checkpoints.last().catch(unlessDeposed);
  }

  private work(progress: Progress, end: number): void {
    const { parts, records, committer } = this;
    const { bus, sender, registry, jobs } = parts;
    const turns = new Turns({ ...parts, term: committer.end, records, committer, isOpen: () => this.isOpen });
    const halts = new Halts(bus, sender, registry, () => committer.stored());
    const onRead = (place: number): void => this.comeAfter(place);
    const onProgress = (): void => {
      for (const waiter of this.waiters) waiter();
      this.listeners.onProgress();
    };
    const router = new Router({ bus, turns, sender, halts, onRead, onProgress }, progress);
    this.working = { router, turns, halts };
    // What was in the stream before this term comes before its direct mail.
    this.comeAfter(end);
    for (const [n, { after, envelope }] of committer.tables.waiting) {
      // A stream that was put back from a backup may never get that far. On a cluster its end may be outdated.
      const seq = bus.clustered ? after : Math.min(after, end);
      this.comeAfter(seq);
      router.hand({ seq, time: 0, envelope, direct: Number(n) });
    }
    this.alarms.note(committer.tables.alarm);
    jobs.board.lead(committer.tables.job, committer.end);
    this.wakeBusy();
  }

  private comeAfter(place: number): void {
    this.committer.after = Math.max(this.committer.after, place);
  }

  private wake(sleepers: Identity[]): void {
    if (sleepers.length > 0) this.committer.add({ mail: sleepers.map((each) => wakeMail(this.parts.bus.clock, each)) });
  }

  private async carryOut(request: RouterRequest, isFar: boolean): Promise<Reply | undefined> {
    const { committer, working } = this;
    if (!working) return undefined;
    if ('report' in request) return this.report(request.report, request.after, isFar);
    if ('read' in request) return this.read(request.read, request.sure, isFar);
    if ('until' in request) return this.until(working.router, request.until);
    if ('unpark' in request || 'stopped' in request) {
      if ('unpark' in request) working.router.unpark();
      else working.router.setStopped(request.address, request.stopped);
      return (await this.listeners.save()) ? {} : undefined;
    }
    if ('changed' in request) await working.router.prompt(request.changed);
    else if ('retire' in request) await working.turns.retire(request.retire, () => this.checkpoints.now());
    else {
      const job = committer.tables.job.get(request.cancel);
      if (job) committer.add({ jobs: new Map([[request.cancel, { ...job, cancelled: true }]]) });
    }
    await committer.confirm();
    return this.isOpen ? {} : undefined;
  }

  private async report(report: JobReport, after: number, isFar: boolean): Promise<Reply> {
    const { bus } = this.parts;
    const { committer } = this;
    this.comeAfter(after);
    committer.add(afterReport(committer.tables.job.get(report.key), report, bus.clock.now()));
    const job = committer.tables.job.get(report.key);
    await committer.stored();
    if (report.act.kind !== 'claim') return { held: job && { host: job.host, claims: job.claims } };
    // A job may read the journal for what led to it. In this process every such read waits for the outlet.
    if (isFar) await bus.outlet.flush();
    return { job };
  }

  private async read(identity: Identity, sure: boolean, isFar: boolean): Promise<Reply> {
    const known = await Promise.resolve(this.records.get(identity)).catch(haltedBy);
    const text = 'halted' in known ? undefined : known.record ? recordText(known.record) : null;
    await (sure ? this.committer.confirm() : this.committer.stored());
    return { record: isFar && text && text.length > LONGEST_RECORD_IN_REPLY ? undefined : text };
  }

  /** What the mail led to is committed and published by then. */
  private async until(router: Router, until: number | 'idle'): Promise<Reply | undefined> {
    const { bus } = this.parts;
    const deadline = bus.clock.now() + PATIENCE_MS;
    for (;;) {
      await this.committer.stored();
      const end = until === 'idle' ? await bus.end('mail') : until;
      const reached = (): boolean => router.hasReached(end) && (until !== 'idle' || router.quiet);
      if (!(await this.progressUntil(reached, deadline))) return undefined;
      await this.committer.confirm();
      await bus.outlet.flush();
      if (until !== 'idle' || ((await bus.end('mail')) === router.floor && router.quiet)) return {};
    }
  }

  private progressUntil(reached: () => boolean, deadline: number): Promise<boolean> {
    const { clock } = this.parts.bus;
    const left = deadline - clock.now();
    if (left <= 0) return Promise.resolve(false);
    return new Promise((resolve) => {
      const end = (isReached: boolean): void => {
        this.waiters.delete(look);
        cancel();
        resolve(isReached);
      };
      const look = (): void => void (reached() && end(true));
      const cancel = clock.after(left, () => end(false));
      this.waiters.add(look);
      look();
    });
  }
}
