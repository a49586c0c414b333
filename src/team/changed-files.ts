// Which files each task of a run changed.

import type { RunReport } from '../views/run-report.js';
import { taskInMessage } from '../workspace/task-trailer.js';
import type { Repository } from '../workspace/workspace.js';

/** By the task's id, over its repairs too. What was taken back since, or came with the base, is left out. */
export async function changedFiles(
  repository: Repository,
  { run, base, head }: RunReport,
): Promise<Map<string, string[]>> {
  const changed = new Map<string, string[]>();
  if (!base || !head || !(await repository.has(head))) return changed;
  const lasting = new Set((await repository.changes(base, head)).map(({ path }) => path));
  for (const { id, parents, message } of await repository.log(base, head, `Troupe-Run: ${run}`)) {
    const task = taskInMessage(message);
    if (!task || !parents[0]) continue;
    const paths = (await repository.changes(parents[0], id)).flatMap(({ path }) => (lasting.has(path) ? path : []));
    changed.set(task, [...new Set([...(changed.get(task) ?? []), ...paths])]);
  }
  return changed;
}
