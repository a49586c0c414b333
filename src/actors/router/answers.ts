import type { Bus } from '../../bus/bus.js';
import { PATIENCE_MS, type Reply, type RouterRequest } from '../ask-router.js';
import { afterReport } from '../commit/changes.js';
import type { Checkpoints } from '../commit/checkpoints.js';
import type { Committer } from '../commit/committer.js';
import type { Records } from '../commit/record-cache.js';
import type { Identity } from '../identity.js';
import type { JobReport } from '../job.js';
import { haltedBy } from '../registry.js';
import { recordText } from '../stored/record.js';
import type { Router } from './router.js';
import type { Turns } from './turns.js';

interface AnswersParts {
  bus: Bus;
  router: Router;
  turns: Turns;
  records: Records;
  committer: Committer;
  checkpoints: Checkpoints;
  isOpen(): boolean;
  /** Stores the progress at once, and resolves with whether the lease is still this host's. */
  save(): Promise<boolean>;
}

// In UTF-16 units, so that it stays within the server's default payload.
const LONGEST_RECORD_IN_REPLY = 250_000;

/** Does what the router is asked. A reply tells only of what is committed, and undefined means "ask again". */
export class Answers {
  private readonly waiters = new Set<() => void>();

  constructor(private readonly parts: AnswersParts) {}

  /** `isFar` is true if the asker is another process. */
  async to(request: RouterRequest, isFar: boolean): Promise<Reply | undefined> {
    const { router, turns, committer, checkpoints, isOpen, save } = this.parts;
    if ('report' in request) return this.report(request.report, request.after, isFar);
    if ('read' in request) return this.read(request.read, request.sure, isFar);
    if ('until' in request) return this.until(request.until);
    if ('unpark' in request || 'stopped' in request) {
      if ('unpark' in request) router.parking.unpark();
      else router.parking.setStopped(request.address, request.stopped);
      return (await save()) ? {} : undefined;
    }
    if ('changed' in request) await router.prompt(request.changed);
    else if ('retire' in request) await turns.retire(request.retire, () => checkpoints.now());
    else this.cancel(request.cancel);
    await committer.confirm();
    return isOpen() ? {} : undefined;
  }

  noteProgress(): void {
    for (const waiter of this.waiters) waiter();
  }

  private cancel(key: string): void {
    const { committer } = this.parts;
    const job = committer.tables.job.get(key);
    if (job) committer.add({ jobs: new Map([[key, { ...job, cancelled: true }]]) });
  }

  private async report(report: JobReport, after: number, isFar: boolean): Promise<Reply> {
    const { bus, committer } = this.parts;
    committer.comeAfter(after);
    committer.add(afterReport(committer.tables.job.get(report.key), report, bus.clock.now()));
    const job = committer.tables.job.get(report.key);
    await committer.stored();
    if (report.act.kind !== 'claim') return { held: job && { host: job.host, claims: job.claims } };
    // A job may read the journal for what led to it. In this process every such read waits for the outlet.
    if (isFar) await bus.outlet.flush();
    return { job };
  }

  private async read(identity: Identity, sure: boolean, isFar: boolean): Promise<Reply> {
    const { records, committer } = this.parts;
    const known = await Promise.resolve(records.get(identity)).catch(haltedBy);
    const text = 'halted' in known ? undefined : known.record ? recordText(known.record) : null;
    await (sure ? committer.confirm() : committer.stored());
    return { record: isFar && text && text.length > LONGEST_RECORD_IN_REPLY ? undefined : text };
  }

  /** What the mail led to is committed and published by then. */
  private async until(until: number | 'idle'): Promise<Reply | undefined> {
    const { bus, router, committer } = this.parts;
    const deadline = bus.clock.now() + PATIENCE_MS;
    for (;;) {
      await committer.stored();
      const end = until === 'idle' ? await bus.end('mail') : until;
      const reached = (): boolean => router.hasReached(end) && (until !== 'idle' || router.isQuiet);
      if (!(await this.progressUntil(reached, deadline))) return undefined;
      await committer.confirm();
      await bus.outlet.flush();
      if (until !== 'idle' || ((await bus.end('mail')) === router.intake.floor && router.isQuiet)) return {};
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
