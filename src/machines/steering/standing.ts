// As much of a run's view as decides what a person's act means.
import type { Hold, RunState, TaskState } from '../events.js';
import type { GoalState, Proposal } from '../goal/protocol.js';
import type { Mode } from '../mode.js';

export interface TaskStanding {
  plan: string;
  index: number;
  id: string;
  owner: string;
  mission?: string;
  state: TaskState;
  waitsFor?: Hold;
  attempts: number;
}

export interface GoalStanding {
  amends?: string;
  state: GoalState | 'approved';
  waitsFor?: Hold;
  proposal?: Proposal;
}

export interface Standing {
  run: string;
  plan: string;
  mode?: Mode;
  state: RunState;
  waitsFor?: Hold;
  tasks: TaskStanding[];
  leaves: Record<string, TaskStanding[]>;
}

export function isOpen({ state }: GoalStanding): boolean {
  return state === 'planning' || state === 'waiting' || state === 'launching';
}

export function everyTask<Task>({ tasks, leaves }: { tasks: Task[]; leaves: Record<string, Task[]> }): Task[] {
  return [...tasks, ...Object.values(leaves).flat()];
}
