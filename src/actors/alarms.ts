import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import type { Tail } from '../bus/tail.js';
import { type Identity, identitySchema, keyOf } from './identity.js';
import { wakeMail } from './mail.js';
import { type Memory, recordKey, recordSchema } from './record.js';

const BUSY = 'busy';
// Timers stand still while a laptop sleeps, so a long wait is broken up to look at the clock again.
const LONGEST_WAIT_MS = 60_000;

/** A machine's entries in the index: one for its next timer, and one while something that it invoked is under way. */
export function alarmsOf(identity: Identity, memory: Memory | undefined): string[] {
  if (!memory) return [];
  const due = memory.timers.reduce((earliest, timer) => Math.min(earliest, timer.due), Number.POSITIVE_INFINITY);
  const whens = [...(Number.isFinite(due) ? [String(due)] : []), ...(isBusy(memory) ? [BUSY] : [])];
  return whens.map((when) => `alarm.${when}.${keyOf(identity)}`);
}

export function isBusy(memory: Memory): boolean {
  return Object.keys(memory.invocations).length > 0;
}

/** A host that comes back late may remove the mark of a later turn, since all use one key. So it looks afterwards. */
export async function clearAlarm({ store }: Bus, identity: Identity, key: string): Promise<void> {
  await store.remove(key);
  if (!key.startsWith(`alarm.${BUSY}.`)) return;
  const latest = await store.get(recordKey(identity), recordSchema);
  if (latest && isBusy(latest.value.memory)) await store.put(key, { identity });
}

/** Wakes sleepers when their stored timers are due, with one timer for all of them. */
export class Alarms {
  private readonly due = new Map<string, { identity: Identity; time: number }>();
  private readonly busy = new Map<string, Identity>();
  private readonly watching: Tail;
  private timer: NodeJS.Timeout | undefined;
  private armedFor = Number.POSITIVE_INFINITY;

  constructor(private readonly bus: Bus) {
    this.watching = bus.store.watch('alarm.>', z.object({ identity: identitySchema }), (key, record) => {
      const when = key.split('.')[1];
      this.due.delete(key);
      this.busy.delete(key);
      if (!record) return;
      if (when === BUSY) this.busy.set(key, record.value.identity);
      else {
        this.due.set(key, { identity: record.value.identity, time: Number(when) });
        this.arm(Number(when));
      }
    });
  }

  /** Wakes every machine with work under way, since the host that was doing it may be gone. */
  async wakeBusy(): Promise<void> {
    await this.watching.caughtUp;
    await this.bus.post([...this.busy].map(([key, identity]) => wakeMail(identity, key)));
    await this.ring();
  }

  stop(): void {
    this.watching.stop();
    clearTimeout(this.timer);
    this.armedFor = Number.NEGATIVE_INFINITY;
  }

  private arm(time: number): void {
    if (time >= this.armedFor) return;
    clearTimeout(this.timer);
    this.armedFor = time;
    const ring = (): void => {
      this.armedFor = Number.POSITIVE_INFINITY;
      this.ring().catch((error: unknown) => this.bus.fail(error));
    };
    this.timer = setTimeout(ring, Math.max(0, Math.min(time - Date.now(), LONGEST_WAIT_MS)));
  }

  private async ring(): Promise<void> {
    const now = Date.now();
    const ringing = [...this.due].filter(([, { time }]) => time <= now);
    for (const [key] of ringing) this.due.delete(key);
    for (const { time } of this.due.values()) this.arm(time);
    await this.bus.post(ringing.map(([key, { identity }]) => wakeMail(identity, key)));
  }
}
