import type { Evidence } from '../../../evidence/evidence.js';
import { courseSchema, finalChecks } from '../../../machines/delegate/course.js';
import type { Work } from '../../../machines/step.js';
import type { TaskStep } from '../task-step.js';

/** Runs on the whole change the checks that its rounds named, and adds the coordinator's account. */
export async function checkDelegated(
  { runtime, workspace, task }: TaskStep,
  name: string,
  work: Work,
): Promise<Evidence[]> {
  const course = await runtime.session.bus.blobs.get(name, courseSchema);
  const evidence = await workspace.check(work.commit, finalChecks(course), {
    timeoutMs: task.timeoutMs,
    base: work.base,
  });
  const tree = await (await runtime.repository()).treeOf(work.commit);
  const value = { answer: course.answer ?? '', settled: course.settled };
  return [...evidence, { kind: 'result', value, tree, passed: true }];
}
