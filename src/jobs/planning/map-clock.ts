import { setTimeout as delay } from 'node:timers/promises';
import { type Job, wasCancelled } from '../../actors/job.js';
import { timerMs } from '../../common/timer.js';
import type { Runtime } from '../shared/runtime.js';

/** A time limit that runs only while a host works on the run. A stored timer would count the night that it was off. */
export async function clock(_: Runtime, { input, signal }: Job<{ ms: number }>): Promise<object> {
  await delay(timerMs(input.ms), undefined, { signal }).catch(() => {
    if (!wasCancelled(signal)) throw signal.reason;
  });
  return {};
}
