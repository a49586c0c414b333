// As much of a run's view as decides what a person's act means.

import type { RunState, TaskState } from '../events.js';
import type { GoalState, Proposal } from '../goal/protocol.js';
import type { Mode } from '../mode.js';
import type { Steer } from '../step.js';
import type { Wait } from './waits.js';

export interface TaskStanding extends Wait {
  plan: string;
  index: number;
  id: string;
  owner: string;
  mission?: string;
  state: TaskState;
  reason?: string;
  attempts: number;
  commit: string | null;
  saved?: string;
  steers?: Steer[];
}

export interface GoalStanding extends Wait {
  amends?: string;
  state: GoalState | 'approved';
  proposal?: Proposal;
}

export interface Standing extends Wait {
  run: string;
  plan: string;
  mode?: Mode;
  state: RunState;
  halts?: string[];
  goal?: GoalStanding;
  tasks: TaskStanding[];
  leaves: Record<string, TaskStanding[]>;
}

export function hasEnded(state: RunState | TaskState | 'interrupted'): boolean {
  return state === 'accepted' || state === 'failed' || state === 'cancelled';
}

export function isOpen({ state }: GoalStanding): boolean {
  return state === 'planning' || state === 'waiting' || state === 'launching';
}

/** Whether the run ended before any of its tasks began. */
export function isUnbegun(tasks: readonly Pick<TaskStanding, 'state' | 'attempts'>[]): boolean {
  return tasks.length > 0 && tasks.every(({ state, attempts }) => state === 'cancelled' && attempts === 0);
}

export function everyTask<Task>({ tasks, leaves }: { tasks: Task[]; leaves: Record<string, Task[]> }): Task[] {
  return [...tasks, ...Object.values(leaves).flat()];
}

type Named = Pick<TaskStanding, 'id' | 'mission'>;

export function fullName({ id, mission }: Named): string {
  return mission === undefined ? id : `${mission}/${id}`;
}

/** A mission's leaf goes by its id, or as `MISSION/LEAF`. */
export function isCalled(task: Named, name: string): boolean {
  return task.id === name || fullName(task) === name;
}
