// The files of a task on their way into a person's folder, and out of it.

import { TroupeError } from '../../common/errors.js';
import { digest } from '../../common/slug.js';
import { judgeChange } from '../../evidence/change.js';
import { summariseFailure } from '../../evidence/describe.js';
import { JobWorkspace } from '../../jobs/shared/job-workspace.js';
import type { Runtime } from '../../jobs/shared/runtime.js';
import type { Assignment } from '../../machines/assignment/context.js';
import { widenedBoundary } from '../../machines/claims.js';
import type { Plan } from '../../machines/plan.js';
import { savedRefsOf, type Work } from '../../machines/step.js';
import { logFile } from '../../store/home.js';
import { queueState, taskState } from '../../store/machine-state.js';
import type { TaskView } from '../../views/run-view.js';
import { fillHeldFolder, type Held, recordHeldFolder } from '../../workspace/held-folder.js';

export interface HeldTask {
  task: TaskView;
  plan: Plan;
  state: Assignment;
}

/** Puts the task's files so far on the present head. Resolves with warnings. */
export async function fillFolder(runtime: Runtime, { plan, task, state }: HeldTask, folder: string): Promise<string[]> {
  const { session, supervisor, env } = runtime;
  const { signal } = session.bus;
  const repository = await runtime.repository();
  const log = logFile(session.home, plan.run, `${plan.id}-takeover-${task.index}`);
  const { head: base } = await queueState(runtime, plan);
  // On a cluster, this fetches a head that another host made.
  await repository.treeOf(base);
  const conflicts = new Set<string>();
  let files = base;
  await JobWorkspace.lend(runtime, plan.settings, log, signal, async (workspace) => {
    for (const work of await worksOf(runtime, state)) {
      const commit = await latestCommit(runtime, work);
      const merged = await workspace.combine(files, commit);
      for (const path of [...merged.conflicts, ...(work.conflicts ?? [])]) conflicts.add(path);
      files = await repository.commit(merged.tree, [...new Set([files, commit])], 'The work so far');
    }
  });
  const request = { base, files, conflicts: [...conflicts], settings: plan.settings.workspace, log, signal };
  const failure = await fillHeldFolder(folder, request, { repository, supervisor, env });
  return failure ? [`Its dependencies are not installed. ${failure.message}`] : [];
}

/** A mission whose leaves were stopped has what they had landed, and what they had not. */
async function worksOf(runtime: Runtime, { work, stage, leaves: id }: Assignment): Promise<Work[]> {
  const plan = stage === 'leaves' && id ? await runtime.plans.get(id) : undefined;
  const leaves = plan ? await Promise.all(plan.tasks.map((_, index) => taskState(runtime, plan, index))) : [];
  return [work, ...leaves.map((leaf) => (leaf?.isAccepted ? undefined : leaf?.work))].flatMap((each) => each ?? []);
}

async function latestCommit(runtime: Runtime, { unsaved, ref, commit }: Work): Promise<string> {
  if (!unsaved) return commit;
  await (await runtime.worktrees()).salvage(ref);
  return (await (await runtime.repository()).readRef(ref)) ?? commit;
}

export async function saveFolder(
  runtime: Runtime,
  { plan, task }: HeldTask,
  folder: string,
  held: Held,
): Promise<Work> {
  const { base, conflicts } = held;
  const repository = await runtime.repository();
  const ref = `${savedRefsOf(plan.id, task.id)}by-hand-${digest(folder, 8)}`;
  const tree = await recordHeldFolder(repository, folder, held);
  if (tree === (await repository.treeOf(base))) return { base, commit: base, ref, changed: false };
  const commit = await repository.commit(tree, [base], `Work by hand on ${JSON.stringify(task.id)}`);
  await repository.writeRef(ref, commit);
  return { base, commit, ref, changed: true, conflicts: conflicts.length > 0 ? conflicts : undefined };
}

/** A refused change would go to an agent without the refused files. The person would rather mend it while they have it. */
export async function requireAllowed(
  runtime: Runtime,
  { plan, task, state }: HeldTask,
  work: Work,
  folder: string,
): Promise<void> {
  const { protectedPaths, sharedPaths } = plan.settings;
  const boundary = widenedBoundary(plan, task.index, state.paths);
  const change = { ...work, repository: await runtime.repository(), conflicted: work.conflicts };
  const { evidence } = await judgeChange({ ...change, boundary, protectedPaths, sharedPaths });
  const problem = summariseFailure(evidence);
  if (!problem) return;
  const advice = `You still hold ${task.id}. Mend that in ${folder}, or widen the task with \`troupe amend\`, and hand it back again.`;
  throw new TroupeError('cannot-hand-back', `${problem}\n${advice}`);
}
