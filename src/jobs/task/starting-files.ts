import { MOST_PATHS } from '../../common/caps.js';
import { isInside, matchesAny } from '../../contract/paths/boundary.js';
import type { Work } from '../../machines/step.js';
import { queueState } from '../../store/machine-state.js';
import { MANIFEST } from '../../store/manifest.js';
import { withChange } from '../../workspace/stand-in.js';
import { isWithin } from '../../workspace/trees.js';
import { landings } from '../shared/landings.js';
import { groupView } from './group-view.js';
import { filesOn, salvaged, withUnsaved } from './task-files.js';
import type { TaskStep } from './task-step.js';

export interface Start {
  /** The head with all that has been accepted, and the unlanded work that the task stands on or lands with. */
  base: string;
  /** That head with the task's earlier work merged in, if there is any. */
  files?: string;
  /** The commit of that earlier work. */
  commit?: string;
  conflicts: string[];
}

export async function startingFiles(step: TaskStep): Promise<Start> {
  const { runtime, plan, order } = step;
  const repository = await runtime.repository();
  const view = await groupView(step, order);
  if (order.partners) await step.progress.save({ present: view.present });
  const saved = await savedByEarlierHost(step);
  const interrupted = restarts(step) || order.skipWork ? undefined : saved;
  const from = interrupted ?? (order.from && (await withUnsaved(runtime, order.from)));
  const afresh = async (): Promise<Start> => {
    const base = view.commit;
    const hasLanded =
      restarts(step) &&
      (plan.legacyOf(order.index)?.commit || (await queueState(runtime, plan)).accepted.includes(order.index));
    return { base, files: hasLanded ? await withoutOwnWork(step, base) : undefined, conflicts: [] };
  };
  // Only a command whose work was found wanting tries again from its files.
  if (!from || (restarts(step) && order.failure?.unjudged)) return afresh();

  const commit = (restarts(step) && from.began) || from.commit;
  const { base, tree, conflicts } = await filesOn(step, view, [{ ...from, commit }]);
  // A command cannot read conflict markers, so it does its work again on the new head.
  if (conflicts.length > 0 && restarts(step)) return afresh();
  const changed = (await repository.changes(base, tree)).map(({ path }) => path);
  if (changed.length === 0 && restarts(step)) return afresh();
  const dropped = [
    // A person's `git add -A` takes in what Troupe wrote in their checkout.
    ...changed.filter((path) => path.startsWith(`${MANIFEST}/`)),
    ...(interrupted || order.skipWork ? [] : refusedPaths(step, changed, conflicts)),
  ];
  return {
    base,
    commit,
    conflicts,
    files: dropped.length > 0 ? await repository.replacePaths(tree, base, dropped) : tree,
  };
}

/** What to store before a worker starts. Files saved after an interruption merge cleanly, with their markers in them. */
export function conflictedAt({ progress }: TaskStep, start: Start): { paths: string[]; commit: string } | undefined {
  const commit = progress.value.conflicted?.commit ?? start.commit;
  return commit && start.conflicts.length > 0 ? { paths: start.conflicts, commit } : undefined;
}

/** An agent goes on from what it finds. A command or a function would do its work a second time on top. */
export function restarts({ task, order }: TaskStep): boolean {
  return task.worker.type !== 'agent' && !order.agent && !order.skipWork;
}

/** The head with what the task has landed taken back, in the files where other work has not built on it. */
async function withoutOwnWork({ runtime, plan, order }: TaskStep, head: string): Promise<string> {
  const repository = await runtime.repository();
  let tree = await repository.treeOf(head);
  for (const { commit, index } of (await landings(runtime, plan, head)).reverse())
    if (index === order.index) tree = await withChange(repository, tree, commit, `${commit}^`);
  return tree;
}

export async function savedByEarlierHost(step: TaskStep): Promise<Work | undefined> {
  const { job, savedRef: ref, order } = step;
  const commit = job.resumed ? await salvaged(step.runtime, ref) : undefined;
  if (!commit) return undefined;
  const { from } = order;
  const before = from?.began ?? from?.commit ?? (await queueState(step.runtime, step.plan)).head;
  return {
    base: commit,
    commit,
    ref,
    changed: true,
    conflicts: step.progress.value.conflicted?.paths ?? from?.conflicts,
    began: restarts(step) ? before : undefined,
  };
}

/** What the last attempt was refused for is left behind, or no later attempt could pass. It stays under that attempt's ref. */
function refusedPaths({ order, boundary }: TaskStep, changed: string[], conflicts: string[]): string[] {
  const named = new Set(order.failure?.evidence.flatMap((item) => (item.kind === 'boundary' ? item.paths : [])));
  const mayBeMore = named.size >= MOST_PATHS;
  const isRefused = (path: string): boolean =>
    isWithin(path, named) ? !matchesAny(order.paths, path) : mayBeMore && !isInside(boundary, path);
  return changed.filter((path) => isRefused(path) && !conflicts.includes(path));
}
