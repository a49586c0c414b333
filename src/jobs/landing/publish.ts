import type { Job } from '../../actors/job.js';
import type { QueueOrder } from '../../machines/queue/context.js';
import type { Runtime } from '../shared/runtime.js';

/** Moves a plan's ref to where its queue has decided. Doing it twice is doing it once. */
export async function publish(runtime: Runtime, { input }: Job<QueueOrder<'publish'>>): Promise<{ refusal?: string }> {
  const { git } = (await runtime.plans.get(input.plan)).stored;
  const result = git && (await (await runtime.repository()).moveRef(git.ref, input.from, input.head));
  return result && !result.moved ? { refusal: result.why } : {};
}
