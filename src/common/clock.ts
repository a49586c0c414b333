import { randomBytes } from 'node:crypto';

/** All the time and chance that a host depends on. A simulation gives its own, so that a seed repeats exactly. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Returns a function that calls it off. */
  after(ms: number, act: () => void): () => void;
  /** Hexadecimal, and like no other. */
  newId(): string;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, act) {
    // A timeout would take a millisecond.
    if (ms <= 0) {
      const immediate = setImmediate(act);
      return () => clearImmediate(immediate);
    }
    const timer = setTimeout(act, ms);
    return () => clearTimeout(timer);
  },
  newId: () => randomBytes(8).toString('hex'),
};

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}
