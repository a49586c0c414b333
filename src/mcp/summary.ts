import type { RunReport, TaskReport } from '../views/run-report.js';
import { byUrgency, countStates } from '../views/urgency.js';

/** A result goes into a model's context, so it names at most so many tasks. */
const MOST_TASKS = 40;

/** A run's report without its evidence. Of a large run, the tasks that need attention. */
export function summaryOf({ spending: _spending, checks: _checks, tasks, ...report }: RunReport): object {
  return { ...report, counts: Object.fromEntries(countStates(tasks)), ...someOf(tasks, taskSummary) };
}

export function someOf(tasks: TaskReport[], describe: (task: TaskReport) => object): object {
  if (tasks.length <= MOST_TASKS) return { tasks: tasks.map(describe) };
  const first = tasks.toSorted(byUrgency).slice(0, MOST_TASKS);
  return { tasks: first.map(describe), tasksLeftOut: tasks.length - MOST_TASKS };
}

function taskSummary({ evidence: _evidence, failures: _failures, usage: _usage, leaves, ...task }: TaskReport): object {
  return { ...task, leaves: leaves?.map(taskSummary) };
}
