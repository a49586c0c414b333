import type { Hold, RunEvent } from '../machines/events.js';
import type { GoalState, Proposal } from '../machines/goal/protocol.js';
import type { TaskView } from './run-view.js';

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

export type GoalEvent = Extract<RunEvent, { yields: string }>;

export function goalViewOf({ type, run: _, ...goal }: GoalEvent): GoalView {
  return { ...goal, state: type.slice('goal.'.length) as GoalState };
}

export function proposedTasks({ plan, proposal }: GoalView, since: string): TaskView[] {
  return (proposal?.tasks ?? []).map(({ id, owner, description, dependsOn }, index) => ({
    plan,
    index,
    id,
    owner,
    description,
    dependsOn,
    since,
    state: 'pending',
    reason: 'The plan has not started.',
    attempts: 0,
    commit: null,
    evidence: [],
    failures: [],
  }));
}
