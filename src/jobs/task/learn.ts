import { printableLine } from '../../common/printable.js';
import type { Work } from '../../machines/step.js';
import type { TaskStep } from './task-step.js';

/** Puts what a worker learned in its owner's notes, with the change that it came from. */
export async function learn(
  { runtime, plan, task, source }: TaskStep,
  sentences: string[],
  work?: Work,
): Promise<void> {
  if (sentences.length === 0) return;
  const changes = work?.changed ? await (await runtime.repository()).changes(work.base, work.commit) : undefined;
  // A mission's leaves land as the mission's commit.
  const landsAs = `${plan.run} ${printableLine(plan.stored.mission?.id ?? task.id)}`;
  const change = changes && { task: landsAs, paths: changes.map(({ path }) => path) };
  await runtime.memory.keep(task.owner, sentences, { source, commit: work?.commit ?? null, change });
}
