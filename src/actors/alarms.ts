import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { NOTHING } from '../bus/store.js';
import { unlessDamaged } from '../bus/stored.js';
import type { Tail } from '../bus/tail.js';
import { type Identity, identitySchema, keyOf } from './identity.js';
import { type Mail, WAKE, wake } from './mail.js';
import { type ActorRecord, type Memory, recordSchema } from './record.js';

const alarmSchema = z.object({ identity: identitySchema, turn: z.number().default(0) });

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

/** An alarm that has rung is spent: it is set again if it is still wanted, and cleared if nobody knows it any more. */
export function alarmChanges(
  identity: Identity,
  from: Memory | undefined,
  to: Memory,
  mail: readonly Mail[],
): ActorRecord['alarms'] {
  const [before, after] = [alarmsOf(identity, from), alarmsOf(identity, to)];
  const rung = mail.flatMap(({ envelope: { type, body } }) =>
    type === WAKE && typeof body.alarm === 'string' && /^alarm(\.[-/=\w]+)+$/.test(body.alarm) ? [body.alarm] : [],
  );
  return {
    set: after.filter((key) => !before.includes(key) || rung.includes(key)),
    clear: [...new Set([...before, ...rung])].filter((key) => !after.includes(key)),
  };
}

export function isBusy(memory: Memory): boolean {
  return Object.keys(memory.invocations).length > 0;
}

/** An alarm names the turn that set it, so a turn whose effects are carried out again undoes nothing of a later one. */
export async function setAlarm({ store }: Bus, { identity, turn }: ActorRecord, key: string): Promise<void> {
  const alarm = { identity, turn };
  const set = store.revise(key, alarmSchema, (old) => (old && old.turn >= turn ? undefined : alarm), NOTHING);
  if (!(await set.catch(unlessDamaged))) await store.put(key, alarm);
}

export async function clearAlarm({ store }: Bus, { turn }: ActorRecord, key: string): Promise<void> {
  const cleared = store.revise(key, alarmSchema, (old) => (old && old.turn <= turn ? null : undefined));
  if (!(await cleared.catch(unlessDamaged))) await store.remove(key);
}

/** The index only repeats what a machine's record says, so that machine's next turn writes a damaged entry anew. */
async function mend(bus: Bus, alarm: string): Promise<void> {
  const key = alarm.replace(/^alarm\.[^.]+/, 'actor');
  const record = await bus.store.getOrConfirm(key, recordSchema).catch(unlessDamaged);
  if (record) await wake(bus, [{ identity: record.identity, alarm }]);
}

/** Wakes sleepers when their stored timers are due, with one timer for all of them. */
export class Alarms {
  private readonly due = new Map<string, { identity: Identity; time: number }>();
  private readonly busy = new Map<string, Identity>();
  private readonly watching: Tail;
  private disarm: (() => void) | undefined;
  private armedFor = Number.POSITIVE_INFINITY;

  constructor(private readonly bus: Bus) {
    this.watching = bus.store.watch('alarm.>', alarmSchema, (key, record, isDamaged) => {
      const when = key.split('.')[1];
      this.due.delete(key);
      this.busy.delete(key);
      if (isDamaged) mend(bus, key).catch((error: unknown) => bus.fail(error));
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
    await wake(
      this.bus,
      [...this.busy].map(([alarm, identity]) => ({ identity, alarm })),
    );
    await this.ring();
  }

  stop(): void {
    this.watching.stop();
    this.disarm?.();
    this.armedFor = Number.NEGATIVE_INFINITY;
  }

  private arm(time: number): void {
    if (time >= this.armedFor) return;
    this.disarm?.();
    this.armedFor = time;
    const ring = (): void => {
      this.armedFor = Number.POSITIVE_INFINITY;
      this.ring().catch((error: unknown) => this.bus.fail(error));
    };
    const { clock } = this.bus;
    this.disarm = clock.after(Math.max(0, Math.min(time - clock.now(), LONGEST_WAIT_MS)), ring);
  }

  private async ring(): Promise<void> {
    const now = this.bus.clock.now();
    const ringing = [...this.due].filter(([, { time }]) => time <= now);
    for (const [key] of ringing) this.due.delete(key);
    for (const { time } of this.due.values()) this.arm(time);
    await wake(
      this.bus,
      ringing.map(([alarm, { identity }]) => ({ identity, alarm })),
    );
  }
}
