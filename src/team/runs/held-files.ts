// The files of a task on their way into a person's folder, and out of it.

import { TroupeError } from '../../common/errors.js';
import { digest } from '../../common/slug.js';
import { judgeChange } from '../../evidence/change.js';
import { summariseFailure } from '../../evidence/describe.js';
import { JobWorkspace } from '../../jobs/shared/job-workspace.js';
import type { Runtime } from '../../jobs/shared/runtime.js';
import { groupView } from '../../jobs/task/group-view.js';
import { filesOn, saveFiles, withUnsaved } from '../../jobs/task/task-files.js';
import type { Assignment } from '../../machines/assignment/context.js';
import { footingOf, isEarly } from '../../machines/assignment/footing.js';
import { isJoined, partnersToLandWith } from '../../machines/assignment/group.js';
import { widenedBoundary } from '../../machines/claims.js';
import type { Plan } from '../../machines/plan.js';
import { savedRefsOf, type Work } from '../../machines/step.js';
import { logFile } from '../../store/home.js';
import { taskState } from '../../store/machine-state.js';
import type { TaskView } from '../../views/run-view.js';
import { fillHeldFolder, type Held, recordHeldFolder } from '../../workspace/held-folder.js';

export interface HeldTask {
  task: TaskView;
  plan: Plan;
  state: Assignment;
}

/** Puts the task's files so far on the present head, with the unlanded work that it sees. Resolves with warnings. */
export async function fillFolder(runtime: Runtime, { plan, task, state }: HeldTask, folder: string): Promise<string[]> {
  const { session, env } = runtime;
  const { signal } = session.bus;
  const repository = await runtime.repository();
  const log = logFile(session.home, plan.run, `${plan.id}-takeover-${task.index}`);
  const works = await Promise.all((await worksOf(runtime, state)).map((work) => withUnsaved(runtime, work)));
  const { base, tree, conflicts } = await JobWorkspace.lend(runtime, plan.settings, log, signal, async (workspace) => {
    const bench = { runtime, plan, workspace };
    return filesOn(
      bench,
      await groupView(bench, { footing: footingOf(state), partners: partnersToLandWith(plan, state) }),
      works,
    );
  });
  // No branch holds a view, and git must not prune it while the person works.
  if (isJoined(plan, state) || isEarly(state)) await repository.writeRef(refOf({ plan, task }, folder), base);
  const request = { base, files: tree, conflicts, settings: plan.settings.workspace, log, signal };
  const supervisor = await runtime.sandboxes.forChecks(plan.settings);
  const failure = await fillHeldFolder(folder, request, { repository, supervisor, env });
  return failure ? [`Its dependencies are not installed. ${failure.message}`] : [];
}

/** A mission whose leaves were stopped has what they had landed, and what they had not. */
async function worksOf(runtime: Runtime, { work, stage, leaves: id }: Assignment): Promise<Work[]> {
  const plan = stage === 'leaves' && id ? await runtime.plans.get(id) : undefined;
  const leaves = plan ? await Promise.all(plan.tasks.map((_, index) => taskState(runtime, plan, index))) : [];
  return [work, ...leaves.map((leaf) => (leaf?.isAccepted ? undefined : leaf?.work))].flatMap((each) => each ?? []);
}

function refOf({ plan, task }: Omit<HeldTask, 'state'>, folder: string): string {
  return `${savedRefsOf(plan.id, task.id)}by-hand-${digest(folder, 8)}`;
}

export async function saveFolder(runtime: Runtime, found: HeldTask, folder: string, held: Held): Promise<Work> {
  const repository = await runtime.repository();
  const files = { ...held, tree: await recordHeldFolder(repository, folder, held) };
  return saveFiles(repository, files, refOf(found, folder), `Work by hand on ${JSON.stringify(found.task.id)}`);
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
