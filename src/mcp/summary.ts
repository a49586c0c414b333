import { insteadOfInstall, type RunReport, type TaskReport } from '../views/run-report.js';
import { byUrgency, countStates } from '../views/status.js';

/** A result goes into a model's context, so a list in it has at most so many entries. */
const MOST_LISTED = 40;
const MOST_AGENT_CHANGES = 2;

/** A run's report without its evidence. Of a large run, the tasks that need attention. */
export function summaryOf({ spending: _spending, checks, tasks, ...rest }: RunReport): object {
  const { results, failed, ...report } = rest;
  const instead = insteadOfInstall({ checks });
  return {
    ...report,
    ...(results && firstOf('results', results)),
    ...(failed && firstOf('failed', failed)),
    ...(instead.length > 0 && { install: { instead } }),
    counts: Object.fromEntries(countStates(tasks)),
    ...someOf('tasks', tasks, taskSummary),
  };
}

export function someOf(name: string, tasks: TaskReport[], describe: (task: TaskReport) => object): object {
  return firstOf(name, (tasks.length > MOST_LISTED ? tasks.toSorted(byAttention) : tasks).map(describe));
}

function byAttention(a: TaskReport, b: TaskReport): number {
  return byUrgency(a, b) || b.cautions.length - a.cautions.length;
}

function firstOf(name: string, list: readonly object[]): object {
  const leftOut = list.length - MOST_LISTED;
  return { [name]: list.slice(0, MOST_LISTED), ...(leftOut > 0 && { [`${name}LeftOut`]: leftOut }) };
}

function taskSummary({ evidence: _evidence, failures: _failures, usage: _usage, leaves, ...task }: TaskReport): object {
  return {
    ...task,
    agentChanges: task.agentChanges?.slice(-MOST_AGENT_CHANGES),
    ...(leaves && someOf('leaves', leaves, taskSummary)),
  };
}
