// What a task of a group is shown of the work of those that it lands with.
import { isInside } from '../../contract/paths/boundary.js';
import { unlandedPartners } from '../../machines/queue/groups.js';
import type { Work } from '../../machines/step.js';
import { queueState, taskState } from '../../store/machine-state.js';
import type { Combined } from '../../workspace/workspace.js';
import { addWork, changedBy, type GroupWork } from '../shared/joint-work.js';
import type { GroupView, TaskStep } from './task-step.js';

/** Whether its checks must wait for the work of others, and so are the merge queue's to run. */
export async function isCheckedJointly({ runtime, plan, order: { index } }: TaskStep): Promise<boolean> {
  if (plan.partnersOf(index).length === 0) return false;
  return unlandedPartners(plan, (await queueState(runtime, plan)).accepted, index).length > 0;
}

/** Undefined for a task that lands alone. */
async function groupView(step: TaskStep, workspace = step.workspace): Promise<GroupView | undefined> {
  const { runtime, plan, order } = step;
  if (!(await isCheckedJointly(step))) return undefined;
  const repository = await runtime.repository();
  const { head, accepted } = await queueState(runtime, plan);
  const view: GroupView = { head, commit: head, works: [], present: [], missing: [] };
  for (const index of unlandedPartners(plan, accepted, order.index)) {
    const { id } = plan.task(index);
    const work = await soundWork(step, index);
    (work ? view.present : view.missing).push(id);
    if (!work) continue;
    const { tree, conflicts } = await addWork(repository, workspace, view.commit, work, view.works);
    // Those conflicts are for the others to settle.
    const settled = await repository.replacePaths(tree, view.commit, conflicts);
    view.commit = await repository.commit(settled, [view.commit], `The work of ${JSON.stringify(id)}, not yet landed`);
    view.works.push(work);
  }
  return view;
}

/** A task's latest work, unless that is half saved or was refused for its paths or a secret. */
async function soundWork({ runtime, plan }: TaskStep, index: number): Promise<GroupWork | undefined> {
  const { work, evidence = [], failure } = (await taskState(runtime, plan, index)) ?? {};
  if (!work || work.unsaved || (work.changed && work.base === work.commit)) return undefined;
  const tree = await (await runtime.repository()).treeOf(work.commit);
  const wasRefused = [...evidence, ...(failure?.evidence ?? [])].some(
    (item) => !item.passed && item.tree === tree && (item.kind === 'boundary' || item.kind === 'secret'),
  );
  return wasRefused ? undefined : { commit: work.commit, saw: work.saw };
}

/** The view for a worker. After a crash it is the one that the salvaged files were made in. */
export async function viewForWorker(step: TaskStep): Promise<GroupView | undefined> {
  if (step.order.skipWork) return undefined;
  const view = step.progress.value.view ?? (await groupView(step));
  if (view) await step.progress.save({ view });
  return view;
}

/** A commit of the task's own, merged onto the others' work. */
export async function withOwnWork(step: TaskStep, view: GroupView, commit: string): Promise<Combined> {
  const work = { commit, saw: step.order.from?.saw };
  return addWork(await step.runtime.repository(), step.workspace, view.commit, work, view.works);
}

/** Takes the others' work out of a worker's files again, but for the files that this task has changed too. */
export async function ownPart(
  step: TaskStep,
  view: GroupView,
  tree: string,
): Promise<{ tree: string; saw?: string[] }> {
  if (view.works.length === 0) return { tree };
  const repository = await step.runtime.repository();
  const { from } = step.order;
  const now = (await repository.changes(view.commit, tree)).map(({ path }) => path);
  // Two tasks whose versions of a file have come to agree must not each leave it to the other.
  const earlier = from?.changed && from.base !== from.commit ? await changedBy(repository, from, view.head) : [];
  const own = new Set([...now, ...earlier.filter((path) => isInside(step.boundary, path))]);
  return {
    tree: await repository.replacePaths(view.head, tree, [...own]),
    saw: [...new Set([view.commit, ...view.works.map(({ commit }) => commit)])],
  };
}

/** A task's change as it is to land: on the others' work, as far as there is any and the two merge. */
export async function amidGroup(
  step: TaskStep,
  work: Work,
  workspace = step.workspace,
): Promise<{ work: Work; view?: GroupView }> {
  const view = await groupView(step, workspace);
  if (!view || view.works.length === 0) return { work, view };
  const repository = await step.runtime.repository();
  const { tree, conflicts } = await addWork(repository, workspace, view.commit, work, view.works);
  if (conflicts.length > 0)
    return { work, view: { ...view, present: [], missing: [...view.present, ...view.missing] } };
  const commit = await repository.commit(tree, [view.commit], `The work of ${JSON.stringify(step.task.id)}`);
  return { work: { ...work, base: view.commit, commit }, view };
}
