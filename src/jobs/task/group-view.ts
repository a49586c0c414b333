// What a task is shown of work that has not landed: that on which it starts early, and that of those it lands with.
import type { Plan } from '../../machines/plan.js';
import type { StepOrder, Work } from '../../machines/step.js';
import { queueState, taskState } from '../../store/machine-state.js';
import type { JobWorkspace } from '../shared/job-workspace.js';
import { addWork, commitView, takeNext } from '../shared/joint-work.js';
import type { Runtime } from '../shared/runtime.js';
import type { TaskStep } from './task-step.js';

export interface Bench {
  runtime: Runtime;
  plan: Plan;
  workspace: JobWorkspace;
}

export interface GroupView {
  /** The run's head, with the changes on which the task starts early. */
  head: string;
  /** That head with the work of those that the task lands with, as far as there is any. */
  commit: string;
  /** The tasks whose work it holds, and those whose work is still to come. */
  present: string[];
  missing: string[];
}

/** With neither `footing` nor `partners` it is just the head. */
export async function groupView(
  bench: Bench,
  { footing = [], partners = [] }: Pick<StepOrder, 'footing' | 'partners'>,
): Promise<GroupView> {
  const { runtime, plan } = bench;
  const repository = await runtime.repository();
  const queue = await queueState(runtime, plan);
  let { head } = queue;
  for (const { index, commit } of footing)
    if (!queue.accepted.includes(index)) head = await withWork(bench, head, { id: plan.task(index).id, commit });
  const view: GroupView = { head, commit: head, present: [], missing: [] };
  const works: { id: string; commit: string }[] = [];
  for (const index of partners) {
    const { id } = plan.task(index);
    const commit = await soundWork(runtime, plan, index);
    (commit ? view.present : view.missing).push(id);
    if (commit) works.push({ id, commit });
  }
  for (;;) {
    const work = await takeNext(repository, view.commit, works);
    if (!work) return view;
    view.commit = await withWork(bench, view.commit, work);
  }
}

async function withWork(
  { runtime, workspace }: Bench,
  onto: string,
  work: { id: string; commit: string },
): Promise<string> {
  const repository = await runtime.repository();
  const { tree, conflicts } = await addWork(repository, workspace, onto, work.commit);
  // Those conflicts are for the others to settle.
  const settled = conflicts.length > 0 ? await repository.replacePaths(tree, onto, conflicts) : tree;
  return commitView(repository, settled, onto, `The work of ${JSON.stringify(work.id)}`);
}

/** A task's latest commit, unless that is half saved or was refused for its paths or a secret. */
async function soundWork(runtime: Runtime, plan: Plan, index: number): Promise<string | undefined> {
  const { work, evidence = [], failure } = (await taskState(runtime, plan, index)) ?? {};
  if (!work || work.unsaved || (work.changed && work.base === work.commit)) return undefined;
  const tree = await (await runtime.repository()).treeOf(work.commit);
  const wasRefused = [...evidence, ...(failure?.evidence ?? [])].some(
    (item) => !item.passed && item.tree === tree && (item.kind === 'boundary' || item.kind === 'secret'),
  );
  return wasRefused ? undefined : work.commit;
}

/** A task's change as it is to land: on the others' work, as far as there is any and the two merge. */
export async function amidGroup(
  { runtime, plan, order, task, workspace: own }: TaskStep,
  work: Work,
  workspace = own,
): Promise<{ work: Work; view?: GroupView }> {
  if (!order.partners) return { work };
  const view = await groupView({ runtime, plan, workspace }, order);
  if (view.present.length === 0) return { work, view };
  const repository = await runtime.repository();
  const { tree, conflicts } = await addWork(repository, workspace, view.commit, work.commit);
  if (conflicts.length > 0)
    return { work, view: { ...view, present: [], missing: [...view.present, ...view.missing] } };
  const commit = await repository.commit(tree, [view.commit], `The work of ${JSON.stringify(task.id)}`);
  return { work: { ...work, base: view.commit, commit }, view };
}
