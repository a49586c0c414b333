import type { Bus } from '../../bus/bus.js';
import { Serial } from '../../common/serial.js';
import { type Committer, unlessDeposed } from './committer.js';
import type { Records } from './record-cache.js';

// A machine that takes several turns within this time is written out once.
const AFTER_MS = 2000;

/** Writes out the records of recent commits, in the background, so that the log stays short. */
export class Checkpoints {
  private disarm: (() => void) | undefined;
  private readonly underWay = new Serial();
  private next: Promise<void> | undefined;
  private stopped = false;

  constructor(
    private readonly bus: Bus,
    private readonly committer: Committer,
    private readonly records: Records,
  ) {}

  soon(): void {
    if (this.stopped) return;
    this.disarm ??= this.bus.clock.after(AFTER_MS, () => {
      this.now()
        .catch(unlessDeposed)
        .catch((error: unknown) => this.bus.fail(error));
    });
  }

  /** Resolves once all that was added before the call is written out and published. */
  now(): Promise<void> {
    this.next ??= this.underWay.run(() => this.take());
    return this.next;
  }

  last(): Promise<void> {
    this.stop();
    return this.now();
  }

  stop(): void {
    this.stopped = true;
    this.disarm?.();
  }

  private async take(): Promise<void> {
    const { bus, committer, records } = this;
    this.disarm?.();
    [this.next, this.disarm] = [undefined, undefined];
    await committer.stored();
    const { end } = committer;
    await Promise.all([records.writeOut(), bus.outlet.flush()]);
    await committer.checkpoint(end);
  }
}
