import type { TaskState } from '../machines/events.js';

const RANKS: Record<TaskState, number> = {
  waiting: 0,
  failed: 1,
  running: 2,
  produced: 2,
  verified: 2,
  pending: 3,
  blocked: 4,
  cancelled: 5,
  accepted: 6,
};

/** Sorts first what a person should see when not all can be shown. */
export function byUrgency(a: { state: TaskState }, b: { state: TaskState }): number {
  return RANKS[a.state] - RANKS[b.state];
}

/** How many tasks are in each state that has any, the most urgent first. */
export function countStates(tasks: readonly { state: TaskState }[]): Map<TaskState, number> {
  const counts = new Map<TaskState, number>();
  for (const { state } of tasks.toSorted(byUrgency)) counts.set(state, (counts.get(state) ?? 0) + 1);
  return counts;
}
