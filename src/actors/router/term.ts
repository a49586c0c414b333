import type { Bus } from '../../bus/bus.js';
import type { Envelope } from '../../bus/envelope.js';
import type { NearRouter, Reply, RouterRequest } from '../ask-router.js';
import { Checkpoints } from '../commit/checkpoints.js';
import { Committer, type Start, unlessDeposed } from '../commit/committer.js';
import { Records } from '../commit/record-cache.js';
import { recover } from '../commit/recovery.js';
import { Halts } from '../halts.js';
import type { Identity } from '../identity.js';
import type { Jobs } from '../jobs/jobs.js';
import { wakeMail } from '../mail.js';
import type { Registry } from '../registry.js';
import type { Sender } from '../sender.js';
import type { Progress } from '../stored/lease.js';
import { Alarms } from './alarms.js';
import { Answers } from './answers.js';
import type { Placement } from './placement.js';
import { Router } from './router.js';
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

/** One host's time as the router, from its first commit until it closes or another host commits. */
export class Term implements NearRouter {
  private readonly records: Records;
  private readonly committer: Committer;
  private readonly checkpoints: Checkpoints;
  private readonly alarms: Alarms;
  private working: { router: Router; halts: Halts; answers: Answers } | undefined;
  private isOpen = true;

  private constructor(
    private readonly parts: TermParts,
    private readonly listeners: TermListeners,
    start: Start,
  ) {
    const { bus, jobs } = parts;
    this.records = new Records(bus);
    this.alarms = new Alarms(bus.clock, (sleepers) => this.wake(sleepers));
    this.committer = new Committer(bus, start, {
      onMail: (mail) => this.working?.router.intake.addDirect(mail),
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
    const start = await recover(parts.bus);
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
    term.work(progress, start.mailEnd);
    return term;
  }

  /** How far the mail has been dealt with by committed turns. Undefined once it is deposed. */
  async progress(): Promise<Progress | undefined> {
    const progress = this.working?.router.progress;
    return this.committer.stored().then(() => progress, unlessDeposed);
  }

  /** Offers the parked their mail again. */
  unpark(): void {
    this.working?.router.parking.unpark();
  }

  /** Wakes every machine with work under way, since the host that was doing it may be gone. */
  wakeBusy(): void {
    this.wake([...this.committer.tables.alarm.values()].flatMap(({ identity, busy }) => (busy ? identity : [])));
    this.alarms.ring();
  }

  answer(request: RouterRequest, isFar = false): Promise<Reply | undefined> {
    if (!this.isOpen || !this.working) return Promise.resolve(undefined);
    return this.working.answers.to(request, isFar).catch(unlessDeposed);
  }

  async hand(mail: readonly Envelope[], after: number): Promise<Reply | undefined> {
    if (!this.isOpen) return undefined;
    this.committer.comeAfter(after);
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

  /** `end` is where the mail stream ends. */
  private work(progress: Progress, end: number): void {
    const { parts, records, committer, checkpoints, listeners } = this;
    const { bus, sender, registry, jobs } = parts;
    const isOpen = (): boolean => this.isOpen;
    const turns = new Turns({ ...parts, term: committer.end, records, committer, isOpen });
    const halts = new Halts(bus, sender, registry, () => committer.stored());
    const onRead = (place: number): void => committer.comeAfter(place);
    const onProgress = (): void => {
      answers.noteProgress();
      listeners.onProgress();
    };
    const router = new Router({ bus, turns, sender, halts, onRead, onProgress }, progress);
    const answers = new Answers({ bus, router, turns, records, committer, checkpoints, isOpen, save: listeners.save });
    this.working = { router, halts, answers };
    // What was in the stream before this term comes before its direct mail.
    committer.comeAfter(end);
    // A stream that was put back from a backup may never get as far as `after`.
    for (const [n, { after, envelope }] of committer.tables.waiting)
      router.intake.addDirect({ seq: Math.min(after, end), time: 0, envelope, direct: Number(n) });
    this.alarms.note(committer.tables.alarm);
    jobs.board.lead(committer.tables.job, committer.end);
    this.wakeBusy();
  }

  private wake(sleepers: Identity[]): void {
    if (sleepers.length > 0) this.committer.add({ mail: sleepers.map((each) => wakeMail(this.parts.bus.clock, each)) });
  }
}
