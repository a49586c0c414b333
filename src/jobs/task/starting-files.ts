import { MOST_PATHS } from '../../common/caps.js';
import { codeOf, messageOf } from '../../common/errors.js';
import { isInside, matchesAny } from '../../contract/paths/boundary.js';
import type { Work } from '../../machines/step.js';
import { queueState } from '../../store/machine-state.js';
import { MANIFEST } from '../../store/manifest.js';
import { isWithin } from '../../workspace/trees.js';
import type { TaskStep } from './task-step.js';

export interface Start {
  /** The head with all that has been accepted. */
  base: string;
  /** That head with the task's earlier work merged in, if there is any. */
  files?: string;
  conflicts: string[];
}

export async function startingFiles(step: TaskStep): Promise<Start> {
  const { runtime, plan, order, task, workspace } = step;
  const repository = await runtime.repository();
  const { head: base } = await queueState(runtime, plan);
  const interrupted = await savedByEarlierHost(step);
  const from = interrupted ?? order.from;
  if (!from) return { base, conflicts: [] };

  const merged = await workspace.combine(base, from.commit);
  const conflicts = [...new Set([...merged.conflicts, ...(from.conflicts ?? [])])];
  // A command cannot read conflict markers, so it does its work again on the new head.
  if (conflicts.length > 0 && task.worker.type !== 'agent' && !order.agent && !order.skipWork)
    return { base, conflicts: [] };
  const changed = (await repository.changes(base, merged.tree)).map(({ path }) => path);
  const dropped = [
    // A person's `git add -A` takes in what Troupe wrote in their checkout.
    ...changed.filter((path) => path.startsWith(`${MANIFEST}/`)),
    ...(interrupted || order.skipWork ? [] : refusedPaths(step, changed, conflicts)),
  ];
  return {
    base,
    conflicts,
    files: dropped.length > 0 ? await repository.replacePaths(merged.tree, base, dropped) : merged.tree,
  };
}

export async function savedByEarlierHost({ job, runtime, savedRef, order }: TaskStep): Promise<Work | undefined> {
  if (!job.resumed) return undefined;
  await (await runtime.worktrees()).salvage().catch((error: unknown) => {
    // Nobody can tell whose work that worktree holds, so no task fails for it.
    if (codeOf(error) !== 'damaged-record') throw error;
    runtime.session.notify(`warning: ${messageOf(error)}`);
  });
  const commit = await (await runtime.repository()).readRef(savedRef);
  return commit ? { base: commit, commit, ref: savedRef, changed: true, conflicts: order.from?.conflicts } : undefined;
}

/** What the last attempt was refused for is left behind, or no later attempt could pass. It stays under that attempt's ref. */
function refusedPaths({ order, boundary }: TaskStep, changed: string[], conflicts: string[]): string[] {
  const named = new Set(order.failure?.evidence.flatMap((item) => (item.kind === 'boundary' ? item.paths : [])));
  const mayBeMore = named.size >= MOST_PATHS;
  const isRefused = (path: string): boolean =>
    isWithin(path, named) ? !matchesAny(order.paths, path) : mayBeMore && !isInside(boundary, path);
  return changed.filter((path) => isRefused(path) && !conflicts.includes(path));
}
