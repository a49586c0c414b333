import { TroupeError } from '../common/errors.js';
import { didYouMean } from '../common/nearest.js';

/** The task that a person named. */
export function taskNamed<Task extends { id: string }>(tasks: readonly Task[], id: string): Task {
  const task = tasks.find((each) => each.id === id);
  if (task) return task;
  const advice =
    didYouMean(
      id,
      tasks.map((each) => each.id),
    ) || ' `troupe status` lists its tasks.';
  throw new TroupeError('unknown-task', `The run has no task ${JSON.stringify(id)}.${advice}`);
}
