import type { Clock } from '../../common/clock.js';
import type { Identity } from '../identity.js';
import type { Row } from '../stored/commit.js';

// Timers stand still while a laptop sleeps, so a long wait is broken up to look at the clock again.
const LONGEST_WAIT_MS = 60_000;

/** Wakes sleepers when their stored timers are due, with one timer for all of them. */
export class Alarms {
  /** An alarm that has rung is spent, until its machine's turn sets it again. */
  private readonly due = new Map<string, { identity: Identity; time: number }>();
  private disarm: (() => void) | undefined;
  private armedFor = Number.POSITIVE_INFINITY;

  constructor(
    private readonly clock: Clock,
    private readonly wake: (sleepers: Identity[]) => void,
  ) {}

  note(rows: ReadonlyMap<string, Row<'alarm'> | undefined>): void {
    for (const [key, alarm] of rows) {
      if (alarm?.due === undefined) this.due.delete(key);
      else {
        this.due.set(key, { identity: alarm.identity, time: alarm.due });
        this.arm(alarm.due);
      }
    }
  }

  ring(): void {
    const now = this.clock.now();
    const ringing = [...this.due].filter(([, { time }]) => time <= now);
    for (const [key] of ringing) this.due.delete(key);
    for (const { time } of this.due.values()) this.arm(time);
    if (ringing.length > 0) this.wake(ringing.map(([, { identity }]) => identity));
  }

  stop(): void {
    this.disarm?.();
    this.armedFor = Number.NEGATIVE_INFINITY;
  }

  private arm(time: number): void {
    if (time >= this.armedFor) return;
    this.disarm?.();
    this.armedFor = time;
    this.disarm = this.clock.after(Math.max(0, Math.min(time - this.clock.now(), LONGEST_WAIT_MS)), () => {
      this.armedFor = Number.POSITIVE_INFINITY;
      this.ring();
    });
  }
}
