import { isInside } from '../../contract/paths/boundary.js';
import { type StepReport, stepReport } from '../../machines/step.js';
import { taskState } from '../../store/machine-state.js';
import type { TaskStep } from './task-step.js';

/** A mission claims, and so locks, what its leaves gained beyond its boundary, before their work is judged as its own. */
export async function claimsOfLeaves({ runtime, order, boundary }: TaskStep): Promise<StepReport | undefined> {
  if (!order.leaves) return undefined;
  const leaves = await runtime.plans.get(order.leaves);
  const gained = await Promise.all(leaves.tasks.map((_, index) => taskState(runtime, leaves, index)));
  const paths = [...new Set(gained.flatMap((leaf) => leaf?.paths ?? []))].filter(
    (path) => !order.paths.includes(path) && !isInside(boundary, path),
  );
  return paths.length > 0 ? stepReport('needs-paths', { paths, finished: order.skipWork }) : undefined;
}
