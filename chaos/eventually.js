import { setTimeout as delay } from 'node:timers/promises';

/** Tries until it neither throws nor gives a false value, and resolves with that value. */
export async function eventually(attempt, patienceMs = 120_000) {
  const deadline = performance.now() + patienceMs;
  for (let cause; ; await delay(100)) {
    try {
      const value = await attempt();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadline) throw new Error(`Gave up after ${patienceMs / 1000} s: ${attempt}`, { cause });
  }
}
