import { addAbortListener } from 'node:events';
import { type Job, wasCancelled } from '../../actors/job.js';
import { timeLimit } from '../../common/timer.js';
import type { Runtime } from '../shared/runtime.js';

/** A time limit that runs only while a host works on the run. A stored timer would count the night that it was off. */
export async function clock(_: Runtime, { input, signal }: Job<{ ms: number }>): Promise<object> {
  let callOff = (): void => {};
  await new Promise<unknown>((resolve) => {
    callOff = timeLimit(input.ms, () => resolve(undefined));
    addAbortListener(signal, resolve);
  });
  callOff();
  if (!wasCancelled(signal)) signal.throwIfAborted();
  return {};
}
