// Which of a pool's slots a lease takes, and filling some before they are asked for.
import { setTimeout as sleep } from 'node:timers/promises';
import { Serial } from '../common/serial.js';
import { readSeal } from './dependencies.js';
import { Slot } from './slot.js';

const LOOK_EVERY_MS = 20;

/** The slots that have a worktree, those with an install first. */
export function filledSlots(pool: string): number[] {
  const filled = Slot.numbersIn(pool)
    .sort((a, b) => a - b)
    .filter((number) => Slot.seen(pool, number).isFilled);
  const installed = filled.filter((number) => Slot.seen(pool, number).isSealed);
  return [...new Set([...installed, ...filled])];
}

/** The lowest first, so that a new one is made only when all others are held. It never ends. */
export function* slotsBut(passed: readonly number[]): Generator<number> {
  for (let number = 1; ; number++) if (!passed.includes(number)) yield number;
}

export interface Wish {
  count: number;
  /** The origin of the install that they are to have, if the project has one. */
  origin: string | undefined;
  signal: AbortSignal;
  /** Fills a slot and gives it back. */
  fill(slot: Slot): Promise<void>;
}

/** One is filled at a time, since the work in hand needs the machine too. */
export class Spares {
  private readonly queue = new Serial();
  private filling: { isAwaited: boolean } | undefined;

  /** Makes the free slots that will be taken next ready. It looks once: a spare that is taken is not replaced. */
  provide(pool: string, wish: Wish): Promise<void> {
    return this.queue.run(() => this.fillNext(pool, wish));
  }

  /** For a lease that found none ready. To wait for the one that is being filled is quicker than to begin another. */
  async waitFor<T>(take: () => Promise<T | undefined>, signal: AbortSignal): Promise<T | undefined> {
    const { filling } = this;
    if (!filling || filling.isAwaited) return undefined;
    filling.isAwaited = true;
    try {
      for (;;) {
        await sleep(LOOK_EVERY_MS, undefined, { signal });
        const hasEnded = this.filling !== filling;
        const taken = await take();
        if (taken || hasEnded) return taken;
      }
    } finally {
      filling.isAwaited = false;
    }
  }

  private async fillNext(pool: string, { count, origin, signal, fill }: Wish): Promise<void> {
    const filled = filledSlots(pool);
    const others = slotsBut(filled);
    for (let ready = 0; ready < count && !signal.aborted; ) {
      const slot = Slot.take(pool, filled.shift() ?? others.next().value);
      if (!slot) continue;
      ready++;
      if (!isWanting(slot, origin)) {
        slot.unlock();
        continue;
      }
      this.filling = { isAwaited: false };
      await fill(slot).finally(() => {
        this.filling = undefined;
      });
    }
  }
}

/** What a dead process left in a slot is for a lease to save. */
function isWanting(slot: Slot, origin: string | undefined): boolean {
  return !slot.isOccupied && !(slot.isFilled && readSeal(slot.sealFile)?.madeFor === origin);
}
