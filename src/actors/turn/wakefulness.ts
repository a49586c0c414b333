import type { Clock } from '../../common/clock.js';

// Mail tends to come in bursts, and waking costs a read.
const LINGER_MS = 200;

interface Listeners {
  onWake?(name: string): void;
  onSleep(name: string): void;
}

/** Counts the reasons that each name has to be awake, and lets it sleep a moment after the last has gone. */
export class Wakefulness {
  private readonly holds = new Map<string, number>();
  /** Since when each has had nothing to do, longest first. */
  private readonly drowsy = new Map<string, number>();
  private disarm: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly listeners: Listeners,
  ) {}

  get names(): string[] {
    return [...this.holds.keys()];
  }

  hold(name: string): () => void {
    const count = this.holds.get(name);
    this.holds.set(name, (count ?? 0) + 1);
    this.drowsy.delete(name);
    if (count === undefined) this.listeners.onWake?.(name);
    return () => this.release(name);
  }

  rest(idleSince = Number.POSITIVE_INFINITY): void {
    this.disarm?.();
    this.disarm = undefined;
    for (const [name, since] of this.drowsy) {
      if (since > idleSince) break;
      this.sleep(name);
    }
    if (this.drowsy.size > 0) this.arm();
  }

  close(): void {
    this.disarm?.();
    for (const name of this.names) this.sleep(name);
  }

  private release(name: string): void {
    const count = this.holds.get(name);
    if (count === undefined) return;
    this.holds.set(name, count - 1);
    if (count > 1) return;
    this.drowsy.set(name, this.clock.now());
    this.arm();
  }

  private arm(): void {
    this.disarm ??= this.clock.after(LINGER_MS, () => this.rest(this.clock.now() - LINGER_MS));
  }

  private sleep(name: string): void {
    this.drowsy.delete(name);
    this.holds.delete(name);
    this.listeners.onSleep(name);
  }
}
