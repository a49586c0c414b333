import { EventEmitter } from 'node:events';
import { messageOf } from '../../common/errors.js';
import { runJournal } from '../../machines/events.js';
import type { Session } from '../../session/session.js';
import { envelopeIn, runIn } from '../../store/journal.js';
import type { Inbox } from '../../views/inbox-list.js';
import type { Watcher } from '../watching/watcher.js';
import { InboxReader } from './reader.js';

// Hosts, limits and the person's branch announce nothing, so they are looked at again after this long.
const FRESH_MS = 1000;

/** One inbox for all of a process's pages. It works only while one of them calls `refresh`, and ends with the team. */
export class LiveInbox extends EventEmitter<{ change: [] }> {
  /** Undefined until it has been read. */
  latest: Inbox | undefined;
  /** Why it may be incomplete. */
  problem: string | undefined;
  private readonly reader: InboxReader;
  private hasBegun = false;
  private listedAt = 0;
  private checkedAt = 0;
  private isListing = false;
  private isChecking = false;
  private checkProblem: string | undefined;

  constructor(
    private readonly session: Session,
    private readonly watcher: Watcher,
  ) {
    super();
    this.setMaxListeners(0);
    this.reader = new InboxReader(
      session,
      (run) => watcher.view(run),
      () => {
        this.listedAt = 0;
        this.emit('change');
      },
    );
  }

  /** The place of each run's latest event, the oldest run first. */
  get places(): ReadonlyMap<string, number> {
    return this.reader.places;
  }

  /** Brings `latest` up to date, unless it is, and then emits `change`. */
  refresh(): void {
    if (this.isListing || Date.now() - this.listedAt < FRESH_MS) return;
    this.isListing = true;
    void this.list().finally(() => {
      this.isListing = false;
      this.emit('change');
      void this.checkResults();
    });
  }

  private async list(): Promise<void> {
    try {
      if (!this.hasBegun) await this.begin();
      this.listedAt = Date.now();
      this.latest = await this.reader.list();
      this.problem = this.checkProblem;
    } catch (error) {
      this.listedAt = Date.now();
      this.problem = messageOf(error);
    }
  }

  private async checkResults(): Promise<void> {
    if (this.isChecking || Date.now() - this.checkedAt < FRESH_MS) return;
    this.isChecking = true;
    this.checkProblem = await this.reader.checkResults().then(() => undefined, messageOf);
    [this.isChecking, this.checkedAt] = [false, Date.now()];
  }

  private async begin(): Promise<void> {
    const { bus } = this.session;
    const from = (await bus.end('journal')) + 1;
    await this.reader.begin();
    bus.tail('journal', { filter: bus.subjects.journals, from }, (entry) => {
      const run = runIn(envelopeIn(entry));
      if (run === undefined || entry.subject !== bus.subjects.journal(runJournal(run))) return;
      // More is likely to follow, and a follower reads only that.
      this.watcher.follow(run);
      this.reader.note(run);
    });
    this.hasBegun = true;
  }
}
