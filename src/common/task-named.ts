import { TroupeError } from './errors.js';
import { didYouMean } from './nearest.js';

/** The task that a person named. */
export function taskNamed<Task extends { id: string }>(tasks: readonly Task[], id: string): Task {
  const task = tasks.find((each) => each.id === id);
  if (task) return task;
  if (typeof id !== 'string')
    throw new TroupeError('bad-argument', "Give a task's id, or undefined, before the options.");
  const advice =
    didYouMean(
      id,
      tasks.map((each) => each.id),
    ) || ' `troupe status` lists its tasks, and --run names another of `troupe runs`.';
  throw new TroupeError('unknown-task', `The run has no task ${JSON.stringify(id)}.${advice}`);
}
