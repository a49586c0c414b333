// What the server tells the page.
import type { Evidence } from '../evidence/evidence.js';
import type { Way } from '../machines/steering/ways.js';
import type { OpenQuestion } from '../machines/talk/questions.js';
import type { MailMoment, Moment } from '../views/history.js';
import type { Inbox } from '../views/inbox-list.js';
import type { RunView, TaskView } from '../views/run-view.js';
import type { RunStatus, TaskStatus } from '../views/status.js';
import type { MemberView } from '../views/team-store.js';

export interface Cost {
  launches: number;
  /** Launches that reported no price. */
  unpriced: number;
  inputTokens: number;
  outputTokens: number;
  /** What is known to have been spent. */
  usd: number | null;
}

export type CostTable = (Cost & { name: string })[];
export type CostReport = Record<'member' | 'task' | 'agent' | 'attempt', CostTable>;

export interface RunHead extends Omit<RunView, 'tasks' | 'leaves' | 'spending' | 'checks' | 'state'> {
  /** What a person asked of it, or else the project's name. */
  title: string;
  status: RunStatus;
  cost: Cost;
  total: number;
  accepted: number;
  /** When its clock stopped, if it has. */
  stoppedAt?: string;
  /** Whether the checks passed, on the base and on the head. */
  verdicts: string;
  isAmendable: boolean;
  latestPlan: string;
}

/** A task without its evidence, which is fetched when it is opened. */
export interface TaskRow extends Omit<TaskView, 'evidence' | 'failures' | 'plan' | 'index' | 'state'> {
  state: TaskStatus;
  ways: Way[];
  /** The leader's question that it waits for. */
  question?: string;
  /** Unique in the run, among missions' leaves too. */
  key: string;
  untested: boolean;
  failures: number;
}

export interface Seen {
  item: Evidence;
  text: string;
}

export interface TaskDetail {
  evidence: Seen[];
  failures: { attempt: number; agent?: string; reason: string; saved?: string; evidence: Seen[] }[];
  cost: Cost;
}

export interface LimitsShown {
  lines: string[];
  /** Whether there is anything for `resume` to lift. */
  holdsBack: boolean;
}

export type RunChecks = Record<'base' | 'head', Seen[]>;

/** `items` are those that are new or changed, and `keys` those of all, in order. */
export interface InboxChange extends Partial<Inbox> {
  keys?: string[];
  /** The team's latest run. */
  newest?: string;
  /** Another whenever any run has changed. */
  version?: string;
  problem?: string | null;
}

/** A field that is absent is as it was. The first change of a connection holds everything. */
export interface Change {
  team?: string;
  /** Null if the team has no run. */
  run?: RunHead | null;
  /** The keys of all tasks. It comes when the plan or a mission's leaves change. */
  keys?: string[];
  /** These two hold those that are new or changed. */
  tasks?: TaskRow[];
  members?: MemberView[];
  /** What the agents at work last did, by their tasks' keys. */
  doing?: Record<string, string>;
  /** To be added to those before, unless the run is another. */
  moments?: Moment[];
  /** To be added to that before. */
  mail?: MailMoment[];
  /** How much mail is set aside. */
  setAside?: number;
  questions?: OpenQuestion[];
  inbox?: InboxChange;
}
