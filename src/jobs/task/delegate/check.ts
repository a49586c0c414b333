import type { Evidence } from '../../../evidence/evidence.js';
import { finalChecks, progressSchema } from '../../../machines/delegate/progress.js';
import type { Work } from '../../../machines/step.js';
import type { TaskStep } from '../task-step.js';

/** Runs on the whole change the checks that its rounds named, and adds the coordinator's account. */
export async function checkDelegated(
  { runtime, workspace, task }: TaskStep,
  name: string,
  work: Work,
): Promise<Evidence[]> {
  const progress = await runtime.session.bus.blobs.get(name, progressSchema);
  const evidence = await workspace.check(work.commit, finalChecks(progress), {
    timeoutMs: task.timeoutMs,
    base: work.base,
    change: { since: work.base, isOnce: task.sideEffect },
  });
  const tree = await (await runtime.repository()).treeOf(work.commit);
  const value = { answer: progress.answer ?? '', settled: progress.settled };
  return [...evidence, { kind: 'result', value, tree, passed: true }];
}
