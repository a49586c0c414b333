// The change that a planner makes itself, where the job is too small to be worth a worker's call.
import type { PlannerReport } from '../../agents/report.js';
import { capList, MOST_PATHS } from '../../common/caps.js';
import { bullets } from '../../contract/manifest/markup.js';
import type { Contract, Task } from '../../contract/model.js';
import { boundaryOf } from '../../contract/paths/boundary.js';
import { judgeChange } from '../../evidence/change.js';
import type { Proposal } from '../../machines/goal/protocol.js';
import type { Plan, StoredPlan } from '../../machines/plan.js';
import type { Work } from '../../machines/step.js';
import { redactor, withAgentKeys } from '../../system/redact.js';
import type { Worktree } from '../../workspace/lease.js';
import type { Runtime } from '../shared/runtime.js';
import type { Amendment } from './amendment.js';

const SHOWN_BYTES = 16 * 1024;

export interface Edits {
  held: NonNullable<StoredPlan['held']>;
  shown: NonNullable<Proposal['edits']>;
  warnings: string[];
}

/** Commits the planner's folder as it stands. Undefined where it is as the plan's start. */
export async function saveEdits(
  runtime: Runtime,
  plan: Plan,
  call: number,
  worktree: Worktree,
): Promise<Work | undefined> {
  const base = plan.stored.git?.start ?? '';
  const repository = await runtime.repository();
  const tree = await worktree.record();
  if (tree === (await repository.treeOf(base))) return undefined;
  const commit = await repository.commit(tree, [base], "The planner's change");
  const ref = `refs/troupe/${plan.id}/planner/${call}`;
  await repository.writeRef(ref, commit);
  return { base, commit, ref, changed: true };
}

/** The one task that a planner may have done: all that there is to do at L1, and an agent's to do. */
export function taskDoneBy(
  { level = 'L1' }: PlannerReport,
  { tasks }: Contract,
  amendment?: Amendment,
): Task | undefined {
  const open = amendment?.tasks.filter(({ action }) => action !== 'verify');
  const [only, other] = open ?? tasks.map(({ id }) => ({ task: id, action: 'add' }));
  if (level !== 'L1' || other || (only?.action !== 'add' && only?.action !== 'redo')) return undefined;
  return tasks.find(
    ({ id, kind, worker, sideEffect }) => id === only.task && kind === 'pack' && worker.type === 'agent' && !sideEffect,
  );
}

/** Looks only at the diff, since nothing may run before approval. A problem is worded for the planner. */
export async function judgeEdits(
  runtime: Runtime,
  { settings, stored }: Plan,
  task: Task,
  work: Work | undefined,
  standIn?: string,
): Promise<Edits | { problem: string }> {
  if (!work) return { problem: 'You report `done`, but changed no file. Make the change, or leave out `done`.' };
  const { base, commit, ref } = work;
  const repository = await runtime.repository();
  const { protectedPaths, sharedPaths, defaultAgent = '' } = settings;
  const rules = { boundary: boundaryOf(task), protectedPaths, sharedPaths };
  const { changed, evidence } = await judgeChange({ repository, base, commit, ...rules });
  const problems = (kind: string): string[] => evidence.flatMap((item) => (item.kind === kind && item.problem) || []);
  if (problems('boundary').length > 0)
    return {
      problem: `${bullets(problems('boundary'))}\nTake those edits back, or if the task needs the files, list them in it.`,
    };
  // The diff goes into the run's journal, where no secret belongs.
  const secrets = problems('secret');
  const planner = standIn ?? defaultAgent;
  const agent = await runtime.keys.resolve(planner, settings, stored);
  const hide = redactor(withAgentKeys(runtime.env, agent));
  const diff = secrets.length > 0 ? '' : hide(await repository.patch(base, commit, SHOWN_BYTES));
  return {
    held: { task: task.id, work, agent: planner },
    shown: { task: task.id, files: capList(changed, MOST_PATHS), diff, ref },
    warnings: secrets.slice(0, 1).map((secret) => `The planner's change is not shown, and will need repair. ${secret}`),
  };
}
