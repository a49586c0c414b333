import { EventEmitter, once } from 'node:events';
import type { Bus } from '../bus/bus.js';
import type { Tail } from '../bus/tail.js';
import { RUN_ENDINGS, type RunEvent, runJournal } from '../machines/events.js';
import { RunFold } from '../views/run-fold.js';
import type { RunView } from '../views/run-view.js';
import { envelopeIn } from './journal.js';

// Building a view costs as much as the run is large, so a burst of events shares one.
const BURST_MS = 10;

/** Keeps one run's view up to date. It emits `view` after each burst, and `event` for each event that is new. */
export class RunFollower extends EventEmitter<{ view: [RunView]; event: [RunEvent] }> {
  private readonly fold = new RunFold();
  private readonly subject: string;
  private readonly reading: Tail;
  private read = 0;
  private calls = 0;
  private isLive = false;
  private burst: NodeJS.Timeout | undefined;

  constructor(
    private readonly bus: Bus,
    run: string,
  ) {
    super();
    this.setMaxListeners(0);
    this.subject = bus.subjects.journal(runJournal(run));
    this.reading = bus.tail('journal', { filter: this.subject }, (entry) => {
      const envelope = envelopeIn(entry);
      const event = envelope && this.fold.add(envelope);
      this.read = entry.seq;
      if (event && this.isLive) this.emit('event', event);
      this.refresh();
      // Whoever waits for the run to end should not wait for the burst too.
      if (this.isLive && event && RUN_ENDINGS.has(event.type)) this.publish();
    });
    this.reading.caughtUp.then(
      () => {
        this.isLive = true;
      },
      () => {},
    );
  }

  get view(): RunView | undefined {
    return this.fold.view;
  }

  /** Whether a call would wait for ever if it were stopped. */
  get isAwaited(): boolean {
    return this.calls > 0;
  }

  /** The view with all that is stored now. Undefined if the run has not started. */
  current(): Promise<RunView | undefined> {
    return this.counted(async () => {
      const [newest] = await Promise.all([this.bus.newest('journal', this.subject), this.reading.caughtUp]);
      while (this.read < (newest?.seq ?? 0)) await this.changed(this.bus.signal);
      this.publish();
      return this.fold.view;
    });
  }

  /** Resolves with the first view, from the present one on, for which `test` holds. */
  until(test: (view: RunView) => boolean, signal: AbortSignal): Promise<RunView> {
    return this.counted(async () => {
      for (;;) {
        const { view } = this.fold;
        if (view && test(view)) return view;
        await this.changed(signal);
      }
    });
  }

  /** Emits `view` shortly. */
  refresh(): void {
    this.burst ??= setTimeout(() => this.publish(), BURST_MS);
  }

  stop(): void {
    this.reading.stop();
    clearTimeout(this.burst);
  }

  private async counted<T>(call: () => Promise<T>): Promise<T> {
    this.calls++;
    try {
      return await call();
    } finally {
      this.calls--;
    }
  }

  private async changed(signal: AbortSignal): Promise<void> {
    await once(this, 'view', { signal }).catch((error: unknown) => Promise.reject(signal.reason ?? error));
  }

  private publish(): void {
    if (!this.burst) return;
    clearTimeout(this.burst);
    this.burst = undefined;
    if (this.fold.view) this.emit('view', this.fold.view);
  }
}
