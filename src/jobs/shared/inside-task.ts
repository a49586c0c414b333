import { AsyncLocalStorage } from 'node:async_hooks';
import { TroupeError } from '../../common/errors.js';
import type { Environment } from '../../system/process.js';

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
