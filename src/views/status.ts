import { nameSome } from '../common/caps.js';
import type { RunState, TaskState } from '../machines/events.js';
import { everyTask, isOpen } from '../machines/steering/standing.js';
import type { RunView, TaskView } from './run-view.js';

export type RunStatus = RunState | 'interrupted';

/** A task's state as a person is told it. */
export type TaskStatus = TaskState | 'interrupted';

/** `driven` says whether a live host takes the run's jobs. */
export function statusOf(view: RunView, driven: boolean): RunStatus {
  const status = statusOfWork(view, driven);
  if (!view.goal?.amends || !isOpen(view.goal)) return status;
  // The work of the plan in force goes on until its amendment is approved.
  if (view.goal.state === 'waiting') return status === 'running' ? status : 'waiting';
  return driven ? 'running' : 'interrupted';
}

function statusOfWork(view: RunView, driven: boolean): RunStatus {
  if (view.state !== 'running') return view.state;
  const tasks = everyTask(view);
  if (!tasks.some((task) => isUnderWay(task, tasks)) && tasks.some(({ state }) => state === 'waiting'))
    return 'waiting';
  return driven ? 'running' : 'interrupted';
}

/** Nobody is at work on a task of an interrupted run, whatever it last said. */
export function statusOfTask({ state }: Pick<TaskView, 'state'>, run: RunStatus): TaskStatus {
  return isAtWork(state) && run === 'interrupted' ? 'interrupted' : state;
}

export function isAtWork(state: TaskStatus): boolean {
  return state === 'running' || state === 'produced' || state === 'verified';
}

/** When a run's clock stopped, if it has. */
export function stoppedAt({ since, heardAt }: RunView, status: RunStatus): string | undefined {
  if (status === 'running' || status === 'waiting') return undefined;
  return status === 'interrupted' ? (heardAt ?? since) : since;
}

/** Whether it gets on without anyone's help. A mission that waits for its leaves does so only if they do. */
export function isUnderWay(task: TaskView, tasks: readonly TaskView[]): boolean {
  const { state, waitsFor } = task;
  if (awaitedPartners(task, (id) => tasks.find((other) => other.id === id && other.plan === task.plan)).length > 0)
    return false;
  if (waitsFor === 'dependencies') return false;
  if (state === 'pending') return ['provider', 'day', 'slot', 'host'].includes(waitsFor ?? '');
  return (state === 'running' && waitsFor !== 'leaves') || state === 'produced' || state === 'verified';
}

/** The tasks of its group that a task in the merge queue waits for. */
function awaitedPartners({ waitsFor, landsWith = [] }: TaskView, find: (id: string) => TaskView | undefined): string[] {
  const isThere = (other?: TaskView): boolean => other?.state === 'accepted' || other?.waitsFor === 'merge';
  return waitsFor === 'merge' ? landsWith.filter((id) => !isThere(find(id))) : [];
}

const RESUMING = 'It goes on when the run is resumed.';

/** Why a task stands where it does. `tasks` are those of its plan, by id. */
export function reasonOf(
  task: TaskView,
  tasks: ReadonlyMap<string, TaskView>,
  run: Pick<RunView, 'state' | 'checking'> & { status?: RunStatus },
): string | null {
  const isInterrupted = run.status === 'interrupted';
  if (run.status && statusOfTask(task, run.status) === 'interrupted') return RESUMING;
  if (isInterrupted && (task.waitsFor === 'slot' || task.waitsFor === 'host')) return RESUMING;
  if (task.reason !== undefined) return task.reason;
  if (task.waitsFor === 'leaves') return 'Its leaves are at work.';
  if (task.waitsFor === 'review') return 'It is being reviewed.';
  const partners = awaitedPartners(task, (id) => tasks.get(id));
  if (partners.length > 0) return `It is ready, and waits to land with ${nameSome(partners)}.`;
  if (task.waitsFor === 'merge') return 'It is in the merge queue.';
  const awaited = task.dependsOn.filter((id) => tasks.get(id)?.state !== 'accepted');
  if (task.waitsFor === 'dependencies')
    return `It is ready, and waits for ${nameSome(awaited) || 'its dependencies'} to land.`;
  if (task.waitsFor === 'slot') return 'It waits for a slot.';
  const failure = task.state === 'running' ? task.failures.at(-1) : undefined;
  // One that an amended plan carried over has neither a commit nor an attempt under that plan.
  if (failure && (task.commit || failure.attempt === 0)) return `It was sent back. ${failure.reason}`;
  if (task.state !== 'pending') return null;
  const more = awaited.length > 5 ? ` and ${awaited.length - 5} more` : '';
  if (awaited.length > 0) return `It waits for ${awaited.slice(0, 5).join(', ')}${more}.`;
  if (isInterrupted) return RESUMING;
  if (run.checking?.some(({ on }) => on === 'base')) return 'It waits for the checks on the base.';
  return run.state === 'waiting' ? 'It waits for the run to go on.' : 'It waits for a slot.';
}

const RANKS: Record<TaskStatus, number> = {
  waiting: 0,
  interrupted: 1,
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
export function byUrgency(a: { state: TaskStatus }, b: { state: TaskStatus }): number {
  return RANKS[a.state] - RANKS[b.state];
}

/** How many tasks are in each state that has any, the most urgent first. */
export function countStates<State extends TaskStatus>(tasks: readonly { state: State }[]): Map<State, number> {
  const counts = new Map<State, number>();
  for (const { state } of tasks.toSorted(byUrgency)) counts.set(state, (counts.get(state) ?? 0) + 1);
  return counts;
}

/** How the id of a task for comments or red CI begins. */
export const FEEDBACK_PREFIX = 'troupe-feedback-';

export function isFeedback({ id }: Pick<TaskView, 'id'>): boolean {
  return id.startsWith(FEEDBACK_PREFIX);
}

/** Of an accepted task: no command has checked it. An answer to a comment leaves nothing to check. */
export function isUntested(task: TaskView): boolean {
  return !task.evidence.some(({ kind }) => kind === 'command') && !(isFeedback(task) && !task.commit);
}
