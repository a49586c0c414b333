// Which agent plans, where that may be a fallback of the default one.
import type { Effect } from '../../actors/effects.js';
import { announce } from '../events.js';
import { chainFor, changeOf } from '../fallback.js';
import { beginWait } from '../limits/protocol.js';
import { type Plan, parts } from '../plan.js';
import { afterPutOff, awaitedIn, nextOf } from '../rota.js';
import type { Goal } from './context.js';
import { type DraftReport, MOST_TRIES } from './protocol.js';

/** The agent of the latest call. */
export function plannerOf(plan: Plan, { standIn }: Goal): string {
  return standIn ?? firstOf(plan);
}

/** Chooses the agent of the next call. The goal asks to hear when those that it passes over are back. */
export function beforeCall(plan: Plan, goal: Goal): { standIn?: string; effects: Effect[] } {
  const first = firstOf(plan);
  const choice = nextOf(chainFor(first, plan.settings), goal.rota) ?? { agent: first };
  const standIn = choice.agent === first ? undefined : choice.agent;
  const change = changeOf('planner', plannerOf(plan, goal), choice, goal.rota?.unusable);
  if (!change) return { standIn, effects: [] };
  const changed = announce({ type: 'agent.changed', run: plan.run, plan: plan.id, owner: 'leader', ...change });
  return { standIn, effects: [changed, ...(standIn === undefined ? [] : askWhenBack(plan, goal))] };
}

export function askWhenBack(plan: Plan, goal: Goal): Effect[] {
  const last = { agent: plannerOf(plan, goal), provider: goal.report?.provider };
  return awaitedIn(goal.rota, last).map((each) => beginWait({ waiter: parts.goal(plan.id), ...each }));
}

/**
 * A call that was put off counts as `stopped` if another agent can make it at once. A fallback's that would end the
 * goal is taken as put off, since the default agent will come back.
 */
export function afterCall(plan: Plan, goal: Goal, called: DraftReport): Partial<Goal> {
  const { outcome, reason, provider, declined, edits } = called;
  const agent = plannerOf(plan, goal);
  const editor = edits && edits !== goal.edits ? agent : goal.editor;
  const isFinal = outcome === 'hopeless' ? !declined : outcome === 'faulty' && goal.faults + 1 >= MOST_TRIES;
  const isUnusable = isFinal && goal.standIn !== undefined;
  if (outcome !== 'paused' && !isUnusable) return { report: { outcome, reason }, editor: undefined };
  const chain = chainFor(firstOf(plan), plan.settings);
  const { rota, next } = afterPutOff(chain, goal.rota, { agent, reason, provider, isUnusable });
  const report = { outcome: next ? 'stopped' : 'paused', reason, provider } as const;
  return { report, rota, editor, ...(isUnusable && { faults: 0, fault: undefined }) };
}

function firstOf({ settings }: Plan): string {
  return settings.defaultAgent ?? '';
}
