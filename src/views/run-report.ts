import { groupBy } from '../common/group-by.js';
import { noUsage, totalOf, type Usage } from '../common/usage.js';
import type { Caution } from '../evidence/caution.js';
import type { Evidence } from '../evidence/evidence.js';
import type { ForgeStanding } from '../machines/escort/standing.js';
import type { Hold, TaskState } from '../machines/events.js';
import { answerOf, type MapOutcome } from './map-report.js';
import type { FailedAttempt, RunView, Spending, TaskView } from './run-view.js';
import { isUntested, type RunStatus, reasonOf, statusOf } from './status.js';

export interface TaskReport {
  id: string;
  owner: string;
  state: TaskState;
  attempts: number;
  commit: string | null;
  reason: string | null;
  evidence: Evidence[];
  /** Reasons to doubt what its checks prove. They refuse nothing. */
  cautions: Caution[];
  waitsFor?: Hold;
  /** Names what waits for a person. Given back with their word, it keeps that from applying to anything newer. */
  waitId?: string;
  /** It was accepted, and no command checked it. */
  untested?: boolean;
  /** The ref that keeps its unaccepted files. */
  saved?: string;
  remaining?: string[];
  failures: FailedAttempt[];
  landsWith?: string[];
  stalls?: TaskView['stalls'];
  steers?: TaskView['steers'];
  holder?: TaskView['holder'];
  agent?: TaskView['agent'];
  agentChanges?: TaskView['agentChanges'];
  usage: Usage;
  leaves?: TaskReport[];
}

/** The JSON of `run`, `resume`, `status` and their like. A map adds its outcome, and a delegated request its `answer`. */
export interface RunReport extends Partial<MapOutcome>, Partial<ForgeStanding> {
  run: string;
  project: string;
  status: RunStatus;
  reason: string | null;
  waitsFor?: Hold;
  waitId?: string;
  branch: string | null;
  base: string | null;
  head: string | null;
  tasks: TaskReport[];
  /** `usd` is null unless every call reported its cost. */
  usage: Usage;
  spending: Spending[];
  checks: RunView['checks'];
  checking?: RunView['checking'];
  claims: RunView['claims'];
  overdue?: string[];
  agentChanges?: RunView['agentChanges'];
  /** For a run that began as a goal or was amended: the latest of these, with its proposal. */
  goal?: RunView['goal'];
  /** Clauses on which several tasks failed, which makes the contract the suspect. */
  suspects: { clause: string; tasks: string[] }[];
}

export function runReport(view: RunView, driven: boolean): RunReport {
  const { run, project, reason = null, waitsFor, branch, base, head, spending, checks, claims, overdue } = view;
  const status = statusOf(view, driven);
  const spentOn = groupBy(spending, ({ task }) => task);
  const leavesOf = groupBy(Object.values(view.leaves).flat(), ({ mission }) => mission);
  const tasks = reportTasks(view.tasks, { ...view, status }).map((task) => {
    const leaves = leavesOf.get(task.id);
    return {
      ...task,
      usage: totalOf(spentOn.get(task.id) ?? []),
      leaves: leaves && reportTasks(leaves, { ...view, status }),
    };
  });
  const whole = { usage: totalOf(spending), spending, checks, claims, overdue, suspects: suspectsOf(view.tasks) };
  return {
    run,
    project,
    status,
    ...answerOf(view),
    reason,
    waitsFor,
    waitId: view.waitId,
    branch,
    base,
    head,
    tasks,
    ...whole,
    checking: status === 'running' ? view.checking : undefined,
    goal: view.goal,
    agentChanges: view.agentChanges,
    ...(view.forge && { issue: view.issue, pullRequest: view.pullRequest, forge: view.forge }),
  };
}

function reportTasks(tasks: readonly TaskView[], run: RunView & { status: RunStatus }): TaskReport[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  return tasks.map((task) => {
    const { id, owner, state, attempts, commit, evidence, cautions, waitsFor, saved, remaining, failures } = task;
    const untested = state === 'accepted' ? isUntested(task) : undefined;
    const reason = reasonOf(task, byId, run);
    return {
      id,
      owner,
      state,
      attempts,
      commit,
      reason,
      evidence,
      cautions,
      waitsFor,
      waitId: task.waitId,
      untested,
      saved,
      remaining,
      failures,
      landsWith: task.landsWith,
      stalls: task.stalls,
      steers: task.steers,
      holder: task.holder,
      agent: task.agent,
      agentChanges: task.agentChanges,
      usage: noUsage,
    };
  });
}

function suspectsOf(tasks: readonly TaskView[]): RunReport['suspects'] {
  const failures = tasks
    .filter(({ state }) => state === 'failed')
    .flatMap(({ id, evidence }) => [...new Set(evidence.flatMap(failedClauses))].map((clause) => ({ id, clause })));
  return [...groupBy(failures, ({ clause }) => clause)]
    .filter(([, failed]) => failed.length > 1)
    .map(([clause, failed]) => ({ clause, tasks: failed.map(({ id }) => id) }));
}

function failedClauses(item: Evidence): string[] {
  if (item.passed) return [];
  if (item.kind === 'command') return [`the command ${item.command}`];
  if (item.kind === 'export') return [`export_matches: ${item.name}`];
  if (item.kind === 'file') return [`file_exists: ${item.path}`];
  return item.kind === 'boundary' ? item.paths.map((path) => `the boundary at ${path}`) : [];
}

/** `new` is given by `status`: the items whose results have come since it was last asked. */
export type MapReport = RunReport & MapOutcome & { new?: string[] };

export function isMap(report: RunReport): report is MapReport {
  return report.map !== undefined;
}

/** What was done where the head could not be installed afresh from its lockfiles. */
export function insteadOfInstall({ checks }: Pick<RunReport, 'checks'>): string[] {
  return checks.head?.evidence.flatMap((item) => (item.kind === 'install' ? item.instead : [])) ?? [];
}
