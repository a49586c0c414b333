import { messageOf } from '../../common/errors.js';
import { pathsOf } from '../../contract/paths/boundary.js';
import { newAssignment } from '../../machines/assignment/context.js';
import { isOver } from '../../machines/steering/plan.js';
import { checkTakeover } from '../../machines/steering/takeover.js';
import { whyDeaf } from '../../machines/steering/words.js';
import { taskState } from '../../store/machine-state.js';
import type { Hosting } from '../hosting.js';
import { taskIn } from './task-work.js';

/** What a task is held to, and what a person may do about its worker now. */
export interface TaskTerms {
  /** A run's view has only its start. */
  description: string;
  criteria: string[];
  paths: string[];
  forbidden: string[];
  /** An agent does it, which can go on from a person's files. */
  hasAgent: boolean;
  maySteer: boolean;
  /** Why it cannot be taken over, if it cannot. */
  noTakeover?: string;
}

/** Undefined while the task is only proposed. */
export async function readTerms(
  { watcher, runtime }: Hosting,
  { run, id, mission }: { run: string; id: string; mission?: string },
): Promise<TaskTerms | undefined> {
  const view = await watcher.view(run);
  const standing = taskIn(view, id, mission);
  const plan = await runtime.plans.get(standing.plan);
  if (standing.index >= plan.tasks.length) return undefined;
  const task = plan.task(standing.index);
  const gained = view.claims.flatMap((claim) => (claim.task === task.id ? claim.paths : []));
  const terms: TaskTerms = {
    description: task.description,
    criteria: task.acceptanceCriteria,
    paths: [...new Set([...pathsOf(task), ...gained])],
    forbidden: task.forbiddenPaths,
    hasAgent: task.worker.type === 'agent',
    maySteer: !isOver(standing) && whyDeaf(task) === undefined,
  };
  try {
    const state = (await taskState(runtime, plan, standing.index)) ?? newAssignment(plan, standing.index);
    checkTakeover(view, plan, standing, state);
    return terms;
  } catch (error) {
    return { ...terms, noTakeover: messageOf(error) };
  }
}
