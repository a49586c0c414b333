import { randomFrom } from '../../chaos/faults.js';

/** All the chance in a simulation. */
export class Dice {
  readonly random: () => number;

  constructor(seed: number) {
    this.random = randomFrom(seed);
  }

  chance(probability: number) {
    return probability > 0 && this.random() < probability;
  }

  /** A whole number, either end included. */
  between(least: number, most: number) {
    return least + Math.floor(this.random() * (most - least + 1));
  }

  pick<T>(all: readonly T[]): T {
    return all[this.between(0, all.length - 1)];
  }

  id() {
    return [0, 1].map(() => (2 ** 32 + this.between(0, 2 ** 32 - 1)).toString(16).slice(1)).join('');
  }
}

export const START = Date.parse('2026-01-01T00:00:00Z');

/** Virtual time. One event happens at once, and all that it sets off in promises is over before the next. */
export class Time {
  now = START;
  /** How many events have happened. */
  events = 0;
  /** The next is last. */
  private readonly queue: { at: number; act?: () => void }[] = [];

  /** Returns a function that calls it off. */
  after(ms: number, act: () => void): () => void {
    const event = { at: this.now + Math.max(0, Math.ceil(ms)), act };
    let place = this.queue.length;
    while (place > 0 && this.queue[place - 1].at <= event.at) place--;
    this.queue.splice(place, 0, event);
    return () => {
      event.act = undefined;
    };
  }

  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => this.after(ms, resolve));
  }

  async runWhile(goesOn: () => boolean) {
    // A tick that is asked for in a promise's callback comes only when no such callback is left.
    const promisesSettle = () => new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
    for (await promisesSettle(); this.queue.length > 0 && goesOn(); ) {
      const { at, act } = this.queue.pop();
      if (!act) continue;
      this.now = at;
      this.events++;
      act();
      await promisesSettle();
    }
  }
}
