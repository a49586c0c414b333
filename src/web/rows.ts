// The store's view of a run, cut down to what the page shows.
import type { AtWork } from '../common/activity.js';
import { groupBy } from '../common/group-by.js';
import { printable } from '../common/printable.js';
import { addUsage, noUsage } from '../common/usage.js';
import { describeEvidence } from '../evidence/describe.js';
import type { Evidence } from '../evidence/evidence.js';
import { disputeIn } from '../machines/steering/question.js';
import { everyTask, fullName } from '../machines/steering/standing.js';
import { taskActivity } from '../views/activity.js';
import { titleOf } from '../views/aim.js';
import { isAmendable, latestPlan, waysOfTask } from '../views/inbox.js';
import type { RunView, Spending, TaskView } from '../views/run-view.js';
import { isUntested, type RunStatus, reasonOf, statusOf, statusOfTask, stoppedAt } from '../views/status.js';
import type { Cost, CostReport, CostTable, RunHead, Seen, TaskDetail, TaskRow } from './protocol.js';
import { keyOf } from './task-key.js';

export function headOf(view: RunView, driven: boolean): RunHead {
  const { tasks, spending, leaves: _leaves, checks, state: _state, heardAt: _heardAt, ...rest } = view;
  const status = statusOf(view, driven);
  const accepted = tasks.filter(({ state }) => state === 'accepted').length;
  // A proposal is large, and of use only until it is approved.
  const goal = view.goal?.state === 'waiting' ? view.goal : view.goal && { ...view.goal, proposal: undefined };
  return {
    ...rest,
    title: titleOf(view),
    goal,
    status,
    stoppedAt: stoppedAt(view, status),
    checking: status === 'interrupted' ? undefined : view.checking,
    verdicts: `${checks.base?.passed} ${checks.head?.passed}`,
    isAmendable: isAmendable(view),
    latestPlan: latestPlan(view),
    cost: costOf(spending),
    total: tasks.length,
    accepted,
  };
}

/** The tasks, each mission followed by its leaves. */
export function tasksByKey({ tasks, leaves }: RunView): Map<string, TaskView> {
  const ofMission = new Map<string | undefined, TaskView[]>();
  for (const plan of Object.values(leaves))
    ofMission.set(plan[0]?.mission, [...(ofMission.get(plan[0]?.mission) ?? []), ...plan]);
  return new Map(tasks.flatMap((task) => [task, ...(ofMission.get(task.id) ?? [])]).map((task) => [keyOf(task), task]));
}

export type Standing = Pick<TaskRow, 'state' | 'reason' | 'since'>;

/** The part of a task's row that depends on the rest of its run. */
export function standingsIn(view: RunView, status: RunStatus): (task: TaskView) => Standing {
  const byPlan = [...groupBy(everyTask(view), ({ plan }) => plan)];
  const plans = new Map(byPlan.map(([plan, tasks]) => [plan, new Map(tasks.map((task) => [task.id, task]))]));
  const run = { ...view, status };
  return (task) => {
    const state = statusOfTask(task, status);
    const since = (state === 'interrupted' && stoppedAt(view, status)) || task.since;
    return { state, since, reason: reasonOf(task, plans.get(task.plan) ?? new Map(), run) ?? undefined };
  };
}

export function rowOf(view: RunView, task: TaskView, standing: Standing): TaskRow {
  const { evidence: _evidence, failures, plan: _plan, index: _index, ...rest } = task;
  const untested = task.state === 'accepted' && isUntested(task);
  const question = task.state === 'waiting' ? disputeIn(task.reason ?? '') : undefined;
  const ways = waysOfTask(view, task, fullName(task));
  return { ...rest, ...standing, key: keyOf(task), untested, failures: failures.length, ways, question };
}

export function doingOf(tasks: ReadonlyMap<string, TaskView>, activity: readonly AtWork[]): Record<string, string> {
  const lines = [...tasks].map(([key, task]) => [key, taskActivity(activity, task)]);
  return Object.fromEntries(lines.filter(([, line]) => line !== undefined));
}

export function detailOf({ spending }: RunView, { id, mission, evidence, failures }: TaskView): TaskDetail {
  return {
    evidence: evidence.map(seen),
    failures: failures.map((failure) => ({ ...failure, evidence: failure.evidence.map(seen) })),
    cost: costOf(mission === undefined ? spending.filter(({ task }) => task === id) : []),
  };
}

export function seen(item: Evidence): Seen {
  return {
    item: item.kind === 'command' ? { ...item, output: printable(item.output) } : item,
    text: describeEvidence(item),
  };
}

export function costReport({ spending }: RunView): CostReport {
  const by = (nameOf: (call: Spending) => string): CostTable => {
    const rows = [...groupBy(spending, nameOf)].map(([name, calls]) => ({ name, ...costOf(calls) }));
    return rows.sort((a, b) => b.inputTokens + b.outputTokens - a.inputTokens - a.outputTokens);
  };
  return {
    member: by(({ member }) => member),
    agent: by(({ agent }) => agent),
    task: by(({ task, role }) => task ?? `(${role})`),
    attempt: by(
      ({ task, member, attempt, role }) => `${task ?? member}, ${role}${attempt ? `, attempt ${attempt}` : ''}`,
    ),
  };
}

function costOf(spending: readonly Spending[]): Cost {
  const unpriced = spending.filter(({ usage }) => usage.usd === null).length;
  return { launches: spending.length, unpriced, ...spending.map(({ usage }) => usage).reduce(addUsage, noUsage) };
}
