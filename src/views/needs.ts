// Which parts of a run are held up, and in what words. The page imports this, so it needs nothing of Node's.
import type { Hold } from '../machines/events.js';
import type { RunView, TaskView } from './run-view.js';
import type { TaskStatus } from './status.js';

type Held = Pick<TaskView, 'waitsFor' | 'mission'> & { state: TaskStatus };
type RunHold = Pick<RunView, 'waitsFor' | 'waitId' | 'reason'>;

const RUN_HOLDS: Partial<Record<Hold, string>> = {
  approval: 'The plan needs approval',
  answer: 'The planner asks',
  baseline: 'A check is already red',
  budget: 'The run needs budget',
  branch: 'The branch of the run is held up',
};

const HOLDS: Partial<Record<Hold, string>> = {
  approval: 'needs approval',
  answer: 'needs an answer',
  loan: 'needs a path lent',
  repeat: 'was cut off',
  budget: 'needs budget',
  dependencies: 'waits for dependencies',
  slot: 'waits for a slot',
  host: 'waits for a host',
  lock: 'waits for a path',
  provider: 'provider paused',
  day: "day's budget spent",
  leaves: 'leaves at work',
  review: 'in review',
  merge: 'merging',
  handback: 'taken over',
};

export function describeRunHold(waitsFor: Hold | undefined): string {
  return (waitsFor && RUN_HOLDS[waitsFor]) ?? 'The run waits';
}

/** Where a task stands, in a few words. */
export function standing({ state, waitsFor }: Held): string {
  return (state !== 'interrupted' && waitsFor && HOLDS[waitsFor]) || state;
}

/** What the run as a whole waits for: its goal's hold, while that waits, and else its own. */
export function holdOf(run: RunHold & Pick<RunView, 'goal'> & { status: string }): RunHold {
  if (run.goal?.state === 'waiting') return run.goal;
  return run.status === 'waiting' ? run : {};
}

/** Whether a person must step in. A delegated request is blocked by a gap of its own, and not by another task. */
export function hasGivenUp({ mode }: Pick<RunView, 'mode'>, { state, mission }: Held): boolean {
  return mission === undefined && (state === 'failed' || (state === 'blocked' && mode?.name === 'delegate'));
}
