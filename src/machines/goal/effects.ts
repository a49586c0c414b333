// What a goal says and asks for, as data.

import { cancelJob, type Effect, mail, startJob } from '../../actors/effects.js';
import { tokensOf, type Usage } from '../../common/usage.js';
import { announce, type Hold, type RunState } from '../events.js';
import { needOf } from '../fallback.js';
import { type Plan, parts } from '../plan.js';
import type { RunMail } from '../protocol.js';
import { waitIdOf } from '../steering/waits.js';
import { type Goal, goalOf } from './context.js';
import { plannerOf } from './planner.js';
import type { DraftOrder, GoalState, StartOrder } from './protocol.js';
import { AMENDED } from './words.js';

const COSTLY_TOKENS = 100_000;

const RUN_STATES: Record<GoalState, RunState> = {
  planning: 'running',
  waiting: 'waiting',
  launching: 'running',
  answered: 'accepted',
  failed: 'failed',
  cancelled: 'cancelled',
};

export interface Shown {
  state: GoalState;
  waitsFor?: Hold;
  reason?: string;
}

export function introduce(plan: Plan): Effect[] {
  if (goalOf(plan).amends) return [];
  const { run, id, contract, git } = plan.stored;
  const { project } = contract;
  return [announce({ type: 'run.started', run, plan: id, project, branch: null, base: git?.base ?? null, head: null })];
}

export function waitId(plan: Plan, { calls }: Goal): string {
  return waitIdOf(plan.id, 'goal', calls);
}

/** Until its plan is launched, a run stands as its goal does. An amendment leaves the run's standing alone. */
export function show(plan: Plan, goal: Goal, { state, ...hold }: Shown): Effect[] {
  const { yields, text, amends } = goalOf(plan);
  const isJudged = state === 'waiting' && hold.waitsFor !== 'budget';
  const ofPlan = { run: plan.run, plan: plan.id, ...hold, waitId: isJudged ? waitId(plan, goal) : undefined };
  const proposal = state === 'launching' || hold.waitsFor === 'approval' ? goal.proposal : undefined;
  const tokens = tokensOf(goal.spent);
  const warning =
    tokens > COSTLY_TOKENS
      ? `Planning took ${tokens.toLocaleString('en-US')} tokens. A narrower goal, or an AGENTS.md that says where things are, makes it cheaper.`
      : undefined;
  return [
    announce({ type: `goal.${state}`, ...ofPlan, yields, text, amends, proposal, warning }),
    ...(amends ? [] : [announce({ type: `run.${RUN_STATES[state]}`, ...ofPlan })]),
  ];
}

export function showUsage(plan: Plan, goal: Goal, usage: Usage): Effect {
  const spender = { member: 'leader', role: 'planner', agent: plannerOf(plan, goal) };
  return announce({ type: 'usage.counted', run: plan.run, launch: `${plan.id}/${goal.calls}`, ...spender, usage });
}

export function draftName({ calls }: Goal): string {
  return `draft-${calls}`;
}

/** The job's scope is the plan to come, so a host that plans an amendment does not thereby take up the run's work. */
export function startDraft(plan: Plan, goal: Goal): Effect {
  const { calls: call, faults, answers, requests, fault, proposal, attachments, edits, standIn, editor } = goal;
  const agent = plannerOf(plan, goal);
  const input: DraftOrder = {
    plan: plan.id,
    call,
    try: faults + 1,
    answers,
    requests,
    attachments,
    edits,
    fault,
    draft: proposal?.draft,
    standIn,
    takesOver: edits && editor !== agent ? editor : undefined,
  };
  const needs = needOf(plan.id, agent, standIn !== undefined);
  return startJob({ name: draftName(goal), type: 'draft', scope: goalOf(plan).yields, input, needs, heavy: true });
}

export function stopDraft(plan: Plan, goal: Goal): Effect {
  return cancelJob(goalOf(plan).yields, draftName(goal));
}

export function launch(plan: Plan, { proposal, budget, concurrency, calls }: Goal): Effect[] {
  const { amends, map, yields } = goalOf(plan);
  const input: StartOrder = { plan: plan.id, draft: proposal?.draft ?? '', budget, concurrency };
  const stop: RunMail = { type: 'run.cancel', reason: AMENDED };
  return [
    ...(amends ? [mail(parts.run(amends), stop)] : []),
    // A host that has cut a map does not thereby take up its items.
    startJob({ name: `launch-${calls}`, type: 'launch', scope: map ? yields : plan.run, input }),
  ];
}

export function cancelLaunched(plan: Plan, { cancelled }: Goal): Effect[] {
  if (cancelled === undefined) return [];
  return [mail(parts.run(goalOf(plan).yields), { type: 'run.cancel', reason: cancelled } satisfies RunMail)];
}
