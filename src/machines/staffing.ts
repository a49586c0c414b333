// Which agent plays which part for a task. Undefined means that no model is called for it.
import type { Settings, Task } from '../contract/model.js';

export function workerAgent(task: Task, settings: Settings): string | undefined {
  return task.worker.type === 'agent'
    ? (task.agent ?? namedByOwner(task, settings) ?? settings.defaultAgent)
    : undefined;
}

/** The leader writes no deliverable, nor does a coordinator, and a task with no files leaves nothing to repair. */
export function ownerAgent(task: Task, settings: Settings): string | undefined {
  if (task.owner === 'leader' || task.sideEffect || task.errand || !needsWorktree(task)) return undefined;
  return namedByOwner(task, settings) ?? workerAgent(task, settings);
}

export function plannerAgent(task: Task, settings: Settings): string | undefined {
  return namedByOwner(task, settings) ?? workerAgent(task, settings);
}

export function reviewerAgent(task: Task, settings: Settings, agentWrote: boolean): string | undefined {
  const { review = agentWrote } = settings;
  if (review === false || !needsWorktree(task)) return undefined;
  if (typeof review === 'string') return agentWrote ? review : undefined;
  return workerAgent(task, settings) ?? namedByOwner(task, settings) ?? settings.defaultAgent;
}

/** Whether its files are recorded: all but a result leaf that only reads, and a function with no files and no command. */
export function needsWorktree({ worker, outputs, allowedPaths, checks, errand }: Task): boolean {
  if (errand?.reads) return false;
  return (
    worker.type !== 'function' ||
    outputs.length + allowedPaths.length > 0 ||
    checks.some(({ kind }) => kind !== 'manual')
  );
}

function namedByOwner({ owner }: Task, { members }: Settings): string | undefined {
  return members.find(({ name }) => name === owner)?.agent;
}
