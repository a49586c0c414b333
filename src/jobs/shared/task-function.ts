import { AsyncLocalStorage } from 'node:async_hooks';
import { TroupeError } from '../../common/errors.js';
import type { Pack } from '../../contract/pack.js';
import type { Failure } from '../../machines/step.js';
import type { Environment } from '../../system/process.js';

export interface TaskContext {
  run: string;
  task: string;
  owner: string;
  attempt: number;
  /** The same when a crash makes this attempt run again. */
  key: string;
  pack: Pack;
  lastFailure: Failure | undefined;
  /** Its worktree, if it declares files. */
  cwd: string | undefined;
  /** Aborts when it times out, is cancelled, or its host stops. */
  signal: AbortSignal;
  /** What a function task that this one depends on returned. */
  resultOf(task: string): Promise<unknown>;
}

export type TaskFunction = (context: TaskContext) => unknown;

/** Holds the task's id while a task's function runs, so that the library can refuse what no leaf may do. */
export const insideTask = new AsyncLocalStorage<string>();

/** The runtime's side of the rule that a leaf starts nothing and writes to nobody but its dispatcher. */
export function refuseWorkers({ TROUPE_ROLE: role, TROUPE_TASK: task }: Environment = {}): void {
  const inside = insideTask.getStore();
  if (!role && inside === undefined) return;
  const who = `This is the ${role || 'leaf'} of the task ${JSON.stringify(inside ?? task ?? '')}`;
  const rule = 'A worker cannot start a leaf, a member or a run, and writes only to its dispatcher';
  throw new TroupeError('worker-refused', `${who}. ${rule}. Do the task, and put what else is needed in the report.`);
}
