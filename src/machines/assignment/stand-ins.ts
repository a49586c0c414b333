// Which agent does a task's step, where that may be a fallback of the one that the settings name.

import { announce } from '../events.js';
import { type Choice, chainFor, changeOf, passOver, withLast } from '../fallback.js';
import type { Plan } from '../plan.js';
import { workerAgent } from '../staffing.js';
import type { StepOrder, Work } from '../step.js';
import { type Assignment, type Move, nextAgent, roleOf } from './context.js';

/** Whom admission is to choose from. It knows the usual chain, and has no room to keep one for every task. */
export function candidates(plan: Plan, assignment: Assignment): { agent?: string; chain?: string[] } {
  const first = nextAgent(plan, assignment);
  if (first === undefined) return {};
  const chain = chainAt(plan, assignment, first);
  const isUsual = JSON.stringify(chain) === JSON.stringify(chainFor(first, plan.settings));
  return { agent: chain[0], chain: isUsual ? undefined : chain };
}

function chainAt(plan: Plan, { index, stage, unusable, writers = [] }: Assignment, first: string): string[] {
  const { settings } = plan;
  const task = plan.task(index);
  const chain = chainFor(first, settings, unusable);
  if (task.errand?.reads?.isImage)
    return chain.filter((name) => name === first || settings.agents[name]?.channel === 'multimodal');
  const wantsAnother = stage === 'review' && settings.review === first && workerAgent(task, settings) !== first;
  return wantsAnother ? withLast(chain, writers) : chain;
}

/** The agent of the step that was last granted. */
export function agentAtWork(plan: Plan, assignment: Assignment): string | undefined {
  const first = nextAgent(plan, assignment);
  return first && (assignment.standIns?.[roleOf(plan, assignment)] ?? first);
}

/** Takes admission's choice, which an earlier release's grant lacks. */
export function afterGrant(plan: Plan, assignment: Assignment, granted: Choice | undefined): Move {
  const first = nextAgent(plan, assignment);
  if (first === undefined) return { changes: {}, effects: [] };
  const { index, attempts, resuming, stage, unusable } = assignment;
  const role = roleOf(plan, assignment);
  const { agent, why } = granted ?? { agent: first };
  const isAvoided = agent !== first && chainAt(plan, assignment, first)[0] !== first;
  const choice = { agent, why: isAvoided ? `${first} wrote some of the change. ${why ?? ''}`.trim() : why };
  const change = changeOf(role, agentAtWork(plan, assignment) ?? first, choice, unusable);
  // What was wrong with a fallback may be mended by the next pause.
  const forgiven = agent === first ? { unusable: undefined } : {};
  if (!change) return { changes: forgiven, effects: [] };
  const { id: task, owner } = plan.task(index);
  const attempt = Math.max(attempts + (stage === 'work' && !resuming ? 1 : 0), 1);
  return {
    changes: { ...forgiven, standIns: { ...assignment.standIns, [role]: agent === first ? undefined : agent } },
    effects: [
      announce({ type: 'agent.changed', run: plan.run, plan: plan.id, index, task, owner, attempt, ...change }),
    ],
  };
}

/** What a step's order says of its agent, and of the files that this starts from. */
export function staffOf(
  plan: Plan,
  assignment: Assignment,
): Pick<StepOrder, 'agent' | 'standsInFor' | 'takesOver' | 'from'> {
  const { stage, work, resuming, writers } = assignment;
  const first = nextAgent(plan, assignment);
  const agent = agentAtWork(plan, assignment);
  const last = writers?.at(-1);
  const followsAnother = stage === 'work' && agent !== undefined && last !== undefined && last !== agent;
  return {
    agent,
    standsInFor: agent === first ? undefined : first,
    takesOver: followsAnother && resuming && work?.changed ? last : undefined,
    // Even one of its own knows nothing of what the other has done since.
    from: followsAnother && work ? { ...work, conversation: undefined } : work,
  };
}

/**
 * Notes who has written, and makes a wait of a fallback's final failure. `report` is the step's, and `work` what that
 * step left.
 */
export function afterCall(
  plan: Plan,
  assignment: Assignment,
  report: NonNullable<Assignment['report']>,
  work: Work | undefined,
): Partial<Assignment> {
  const agent = agentAtWork(plan, assignment);
  const isWork = assignment.stage === 'work' && !assignment.skipWork;
  if (agent === undefined) return { report, ...(isWork && { writers: undefined }) };
  if (report.outcome === 'hopeless' && agent !== nextAgent(plan, assignment))
    return { report: { ...report, outcome: 'paused' }, unusable: passOver(assignment.unusable, agent, report.reason) };
  const hasWritten = isWork && (work?.changed || report.outcome !== 'paused');
  return {
    report,
    ...(report.outcome === 'passed' && { unusable: undefined }),
    ...(hasWritten && withWriters(assignment, [agent])),
  };
}

export function withWriters({ writers = [] }: Assignment, more: readonly string[] = []): Partial<Assignment> {
  return more.length > 0 ? { writers: [...writers.filter((name) => !more.includes(name)), ...more] } : {};
}
