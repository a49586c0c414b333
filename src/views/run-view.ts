import type { Usage } from '../common/usage.js';
import type { Caution } from '../evidence/caution.js';
import type { Evidence } from '../evidence/evidence.js';
import type { ForgeStanding } from '../machines/escort/standing.js';
import type { CheckUnderWay, Fate, Hold, RunState, TaskState } from '../machines/events.js';
import type { AgentChange } from '../machines/fallback.js';
import type { GoalState, Proposal } from '../machines/goal/protocol.js';
import type { Mode } from '../machines/mode.js';
import type { Holder, Steer } from '../machines/step.js';

export interface FailedAttempt {
  attempt: number;
  /** The last agent that worked on it. */
  agent?: string;
  reason: string;
  saved?: string;
  evidence: Evidence[];
}

export interface TaskView {
  plan: string;
  index: number;
  id: string;
  owner: string;
  description: string;
  dependsOn: string[];
  /** The other tasks of its group. Absent if it lands alone. */
  landsWith?: string[];
  /** For a mission's leaf, the mission's id. */
  mission?: string;
  state: TaskState;
  /** When it entered this state, and when work on it first began. */
  since: string;
  startedAt?: string;
  attempts: number;
  commit: string | null;
  reason?: string;
  waitsFor?: Hold;
  waitId?: string;
  saved?: string;
  remaining?: string[];
  evidence: Evidence[];
  cautions: Caution[];
  failures: FailedAttempt[];
  /** Each time that an agent of its was stopped as stalled. Absent if none was. */
  stalls?: { attempt: number; role: string; agent: string; reason: string }[];
  /** What has been said to it, the oldest first, with what came of each. Absent if nothing has. */
  steers?: (Steer & { fate: Fate })[];
  /** The person who has taken it over. */
  holder?: Holder;
  /** The agent that is at work on it, or was last. */
  agent?: string;
  /** The latest times that a fallback took over or gave back, the oldest first. Absent if there were none. */
  agentChanges?: (AgentChange & { attempt?: number })[];
}

export interface Spending {
  task?: string;
  member: string;
  attempt?: number;
  role: string;
  agent: string;
  usage: Usage;
}

/** A run as its journal tells it. */
export interface RunView extends Partial<ForgeStanding> {
  run: string;
  plan: string;
  project: string;
  mode?: Mode;
  branch: string | null;
  base: string | null;
  head: string | null;
  /** As its dispatcher last said. `statusOf` also looks at the tasks and the hosts. */
  state: RunState;
  reason?: string;
  waitsFor?: Hold;
  waitId?: string;
  startedAt: string;
  since: string;
  /** When it last announced anything. */
  heardAt?: string;
  tasks: TaskView[];
  /** The leaves of each mission's plan. */
  leaves: Record<string, TaskView[]>;
  spending: Spending[];
  /** The latest checks of the whole, on the base and on the head. */
  checks: Partial<Record<'base' | 'head', { passed: boolean; evidence: Evidence[]; blob?: string }>>;
  /** The checks that have been under way for some seconds. Absent if there are none. */
  checking?: CheckUnderWay[];
  claims: Claim[];
  /** The causes for which machines of its plan stand still. Empty once they all go on, and absent if none ever halted. */
  halts?: string[];
  /** What was missing when the mission's time ran out. */
  overdue?: string[];
  goal?: GoalView;
  /** Where `goal` is an amendment: the goal with which the run began, if it had one. */
  asked?: string;
  /** As a task's, for the planner and for members who thought for the run. */
  agentChanges?: AgentChange[];
}

/** A run's goal, or its latest amendment. */
export interface GoalView {
  /** The plan that stands for it while it is planned, the plan that it yields, and the one that it would replace. */
  plan: string;
  yields: string;
  amends?: string;
  text: string;
  state: GoalState | 'approved';
  waitsFor?: Hold;
  waitId?: string;
  /** The question, the answer, or why it stands still. */
  reason?: string;
  proposal?: Proposal;
  warning?: string;
}

/** Paths that an owner took for one task. `from` is the member whose they are, if they were borrowed. */
interface Claim {
  task: string;
  owner: string;
  paths: string[];
  from?: string;
}

const PARTS: Record<string, [part: string, preposition: string]> = {
  reviewer: ['the review', 'of'],
  planner: ['the planning', 'of'],
  member: ["the owner's part", 'in'],
};

/** `tasks` names those that it is about, where the reader cannot tell. */
export function describeAgentChange({ role, from, to, reason }: AgentChange, tasks?: string): string {
  const [part, preposition] = PARTS[role] ?? ['the work', 'on'];
  return `${to} took over ${part}${tasks === undefined ? '' : ` ${preposition} ${tasks}`} from ${from}. ${reason}`;
}

export function describeClaim({ task, paths, from }: Claim): string {
  return `${from ? `borrowed ${paths.join(', ')} from ${from}` : `claimed ${paths.join(', ')}`} for ${task}`;
}
