import type { AtWork } from '../../common/activity.js';
import type { TaskState } from '../../machines/events.js';
import { hasEnded } from '../../machines/steering/standing.js';
import { taskActivity } from '../../views/activity.js';
import type { RunView, TaskView } from '../../views/run-view.js';
import { byUrgency, countStates, reasonOf } from '../../views/status.js';
import { duration } from '../print/checking.js';
import { column, line, type Style } from './cell.js';
import type { Window } from './screen.js';

export const STYLES: Record<TaskState, Style> = {
  waiting: 'yellow',
  failed: 'red',
  running: 'cyan',
  produced: 'cyan',
  verified: 'cyan',
  pending: 'dim',
  blocked: 'red',
  cancelled: 'dim',
  accepted: 'green',
};

const OWNERS_FROM_COLUMNS = 56;

interface Present {
  now: number;
  activity: readonly AtWork[];
}

/** A line for each task, in the contract's order. If they need more than `rows`, those that matter most. */
export function taskLines(view: RunView, window: Window, rows: number, present: Present): string[] {
  const leaves = Object.values(view.leaves).flat();
  const all = view.tasks.flatMap((task) =>
    task.state === 'accepted' ? task : [task, ...leaves.filter(({ mission }) => mission === task.id)],
  );
  if (all.length <= rows) return table(all, view, window, present);
  const ranked = all.toSorted(byUrgency);
  if (rows < 2) return table(ranked.slice(0, rows), view, window, present);
  const rest = ranked.splice(rows - 1);
  const counts = [...countStates(rest)].map(([state, count]) => `${count} ${state}`);
  return [...table(ranked, view, window, present), line(window, [`and ${counts.join(', ')}`, 'dim'])];
}

function table(tasks: readonly TaskView[], view: RunView, window: Window, { now, activity }: Present): string[] {
  const { columns } = window;
  const ids = column(tasks, ({ id, mission }) => (mission === undefined ? id : `- ${id}`), Math.max(8, columns / 3.5));
  const owners = column(tasks, ({ owner }) => owner, columns < OWNERS_FROM_COLUMNS ? 0 : columns / 6);
  const states = column(tasks, ({ state }) => state, columns);
  const times = column(tasks, (task) => timeOf(task, now), columns, 'right');
  const plans = new Map<string, Map<string, TaskView>>();
  return tasks.map((task, row) => {
    const plan = plans.get(task.plan) ?? new Map((view.leaves[task.plan] ?? view.tasks).map((each) => [each.id, each]));
    plans.set(task.plan, plan);
    const [id = '', owner = '', state = '', time = ''] = [ids[row], owners[row], states[row], times[row]];
    const note = [
      task.attempts > 1 && `Attempt ${task.attempts}.`,
      taskActivity(activity, task) ?? reasonOf(task, plan, view),
    ]
      .filter(Boolean)
      .join(' ');
    const style = STYLES[task.state];
    return line(window, id, [owner, 'dim'], [state, style], time, task.state === 'waiting' ? [note, style] : note);
  });
}

/** How long it has been at work or waiting for a person, or how long it took. */
function timeOf({ state, startedAt, since }: TaskView, now: number): string {
  if (state === 'waiting') return duration(since, now);
  if (startedAt === undefined) return '';
  return duration(startedAt, hasEnded(state) || state === 'blocked' ? Date.parse(since) : now);
}
