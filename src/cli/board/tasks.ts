import prettyMs from 'pretty-ms';
import { type TaskState, taskStates } from '../../machines/events.js';
import type { RunView, TaskView } from '../../views/run-view.js';
import { reasonOf } from '../../views/status.js';
import { column, line, type Style } from './cell.js';
import type { Window } from './screen.js';

/** `rank` says which tasks are shown first when not all fit. */
export const LOOKS: Record<TaskState, { rank: number; style: Style }> = {
  waiting: { rank: 0, style: 'yellow' },
  failed: { rank: 1, style: 'red' },
  running: { rank: 2, style: 'cyan' },
  produced: { rank: 2, style: 'cyan' },
  verified: { rank: 2, style: 'cyan' },
  pending: { rank: 3, style: 'dim' },
  blocked: { rank: 4, style: 'red' },
  cancelled: { rank: 5, style: 'dim' },
  accepted: { rank: 6, style: 'green' },
};

const OWNERS_FROM_COLUMNS = 56;

/** A line for each task, in the contract's order. If they need more than `rows`, those that matter most. */
export function taskLines(view: RunView, window: Window, rows: number, now: number): string[] {
  const leaves = Object.values(view.leaves).flat();
  const all = view.tasks.flatMap((task) =>
    task.state === 'accepted' ? task : [task, ...leaves.filter(({ mission }) => mission === task.id)],
  );
  if (all.length <= rows) return table(all, view, window, now);
  const ranked = all.toSorted((a, b) => LOOKS[a.state].rank - LOOKS[b.state].rank);
  if (rows < 2) return table(ranked.slice(0, rows), view, window, now);
  const rest = ranked.splice(rows - 1);
  const counts = countsOf(rest).map(([state, count]) => `${count.toLocaleString('en-US')} ${state}`);
  return [...table(ranked, view, window, now), line(window, [`and ${counts.join(', ')}`, 'dim'])];
}

export function countsOf(tasks: readonly TaskView[]): [TaskState, number][] {
  return taskStates
    .map((state): [TaskState, number] => [state, tasks.filter((task) => task.state === state).length])
    .filter(([, count]) => count > 0)
    .sort(([a], [b]) => LOOKS[a].rank - LOOKS[b].rank);
}

export function duration(from: string, to: number): string {
  return prettyMs(Math.floor(Math.max(0, to - Date.parse(from)) / 1000) * 1000, { unitCount: 2 }).replace('0ms', '0s');
}

function table(tasks: readonly TaskView[], view: RunView, window: Window, now: number): string[] {
  const { columns } = window;
  const of = (text: (task: TaskView) => string): string[] => tasks.map(text);
  const ids = column(
    of(({ id, mission }) => (mission === undefined ? id : `- ${id}`)),
    Math.max(8, Math.floor(columns / 3.5)),
  );
  const owners = column(
    of(({ owner }) => owner),
    columns < OWNERS_FROM_COLUMNS ? 0 : Math.floor(columns / 6),
  );
  const states = column(
    of(({ state }) => state),
    columns,
  );
  const times = column(
    of((task) => timeOf(task, now)),
    columns,
    'right',
  );
  const plans = new Map<string, Map<string, TaskView>>();
  return tasks.map((task, row) => {
    const plan = plans.get(task.plan) ?? new Map((view.leaves[task.plan] ?? view.tasks).map((each) => [each.id, each]));
    plans.set(task.plan, plan);
    const [id = '', owner = '', state = '', time = ''] = [ids[row], owners[row], states[row], times[row]];
    const note = [task.attempts > 1 && `Attempt ${task.attempts}.`, reasonOf(task, plan)].filter(Boolean).join(' ');
    const { style } = LOOKS[task.state];
    return line(window, id, [owner, 'dim'], [state, style], time, task.state === 'waiting' ? [note, style] : note);
  });
}

/** How long it has been at work or waiting for a person, or how long it took. */
function timeOf({ state, startedAt, since }: TaskView, now: number): string {
  if (state === 'waiting') return duration(since, now);
  if (startedAt === undefined) return '';
  const hasEnded = state === 'accepted' || state === 'failed' || state === 'cancelled' || state === 'blocked';
  return duration(startedAt, hasEnded ? Date.parse(since) : now);
}
