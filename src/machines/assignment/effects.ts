// What an assignment says and asks for, as data.

import { cancelJob, type Effect, mail, startJob } from '../../actors/effects.js';
import { groupBy } from '../../common/group-by.js';
import { digest, slug } from '../../common/slug.js';
import type { Usage } from '../../common/usage.js';
import { interfaceVersion } from '../../contract/pack.js';
import { boundaryOf } from '../../contract/paths/boundary.js';
import { needsLock, runsAlone } from '../admission/ledger.js';
import { judgeClaim } from '../claims.js';
import { announce, type Hold, type TaskState } from '../events.js';
import { needOf } from '../fallback.js';
import type { Plan } from '../plan.js';
import {
  type AssignmentMail,
  type RunMail,
  type Ticket,
  toAdmission,
  toAssignment,
  toDispatcher,
} from '../protocol.js';
import { waitIdOf } from '../steering/waits.js';
import type { StepOrder } from '../step.js';
import { type Assignment, findsCautions, roleOf } from './context.js';
import { footingOf, isEarly } from './footing.js';
import { isJoined, partnersToLandWith, tellPartners } from './group.js';
import { agentAtWork, candidates, staffOf } from './stand-ins.js';

const MOST_CLAIMS = 3;

export function named(plan: Plan, { index }: Pick<Assignment, 'index'>): { index: number; task: string } {
  return { index, task: plan.task(index).id };
}

export function about(
  plan: Plan,
  assignment: Assignment,
): ReturnType<typeof named> & { run: string; plan: string; owner: string } {
  return { run: plan.run, plan: plan.id, ...named(plan, assignment), owner: plan.task(assignment.index).owner };
}

export function waitId(plan: Plan, { index, launch, reopenings }: Assignment): string {
  return waitIdOf(plan.id, 'task', index, launch, reopenings);
}

export function show(
  plan: Plan,
  assignment: Assignment,
  state: TaskState,
  hold: { waitsFor?: Hold; reason?: string } = {},
): Effect {
  const { attempts, commit, work, evidence, cautions, failure } = assignment;
  const isUnfinished = state === 'failed' || state === 'blocked' || state === 'cancelled' || state === 'waiting';
  const atWork = state === 'running' || state === 'produced' ? agentAtWork(plan, assignment) : undefined;
  return announce({
    type: `task.${state}`,
    ...about(plan, assignment),
    attempts,
    commit,
    ...hold,
    agent: atWork ?? assignment.writers?.at(-1),
    holder: assignment.holder,
    waitId:
      state === 'waiting' && hold.waitsFor !== 'budget' && hold.waitsFor !== 'provider' && hold.waitsFor !== 'handback'
        ? waitId(plan, assignment)
        : undefined,
    saved: state !== 'accepted' && work?.changed ? work.ref : undefined,
    remaining: state === 'failed' ? failure?.remaining : undefined,
    ...((isUnfinished || state === 'verified' || state === 'accepted') && { evidence, cautions }),
  });
}

export function showFailedAttempt(plan: Plan, assignment: Assignment): Effect {
  const { attempts: attempt, work, failure = { reason: '', evidence: [] } } = assignment;
  const { reason, evidence } = failure;
  const failed = {
    attempt,
    agent: assignment.writers?.at(-1),
    reason,
    evidence,
    saved: work?.changed ? work.ref : undefined,
  };
  return announce({ type: 'attempt.failed', ...about(plan, assignment), ...failed });
}

export function showUsage(plan: Plan, assignment: Assignment, usage: Usage): Effect[] {
  const agent = agentAtWork(plan, assignment);
  if (!agent) return [];
  const { run, task, owner: member } = about(plan, assignment);
  const launch = `${plan.id}/${assignment.index}/${assignment.launch}`;
  const counted = { run, launch, task: plan.stored.mission?.id ?? task, member, attempt: assignment.attempts };
  return [announce({ type: 'usage.counted', ...counted, role: roleOf(plan, assignment), agent, usage })];
}

export function ticket(plan: Plan, { index }: Assignment): Ticket {
  if (!plan.stored.mission) return { index };
  const task = plan.task(index);
  const alone = runsAlone(plan, { index });
  return { index, leaf: { plan: plan.id, id: task.id, owner: task.owner, boundary: boundaryOf(task), alone } };
}

function overOf(assignment: Assignment): number[] | undefined {
  return isEarly(assignment) ? footingOf(assignment).map(({ index }) => index) : undefined;
}

export function askForSlot(plan: Plan, assignment: Assignment): Effect {
  const { launch, paths } = assignment;
  return toAdmission(plan, {
    type: 'slot.ask',
    ...ticket(plan, assignment),
    launch,
    ...candidates(plan, assignment),
    paths: paths.length > 0 ? paths : undefined,
    over: overOf(assignment),
  });
}

export function holdLock(plan: Plan, assignment: Assignment): Effect {
  const { launch, paths } = assignment;
  const gained = paths.length > 0 ? paths : undefined;
  return toAdmission(plan, {
    type: 'lock.hold',
    ...ticket(plan, assignment),
    launch,
    paths: gained,
    over: overOf(assignment),
  });
}

/** Gives up whatever it has or has asked for: its lock, a slot, its place in the line. */
export function leaveAdmission(plan: Plan, assignment: Assignment): Effect {
  return toAdmission(plan, { type: 'lock.free', ...ticket(plan, assignment) });
}

export function freeLock(plan: Plan, assignment: Assignment): Effect[] {
  const hasLock = needsLock(plan, { ...ticket(plan, assignment), paths: assignment.paths });
  return hasLock ? [leaveAdmission(plan, assignment)] : [];
}

export function stepName({ launch }: Assignment): string {
  return `step-${launch}`;
}

export function leafId(plan: Plan, { index, launch }: Pick<StepOrder, 'index' | 'launch'>): string {
  return `${slug(plan.task(index).id).slice(0, 40)}-${launch}-${digest(`${plan.id} ${index}`, 8)}`;
}

export function startStep(plan: Plan, assignment: Assignment, stage: StepOrder['stage']): Effect {
  const { index, launch, attempts, skipWork, paths, failure, mends, answers } = assignment;
  const staff = staffOf(plan, assignment);
  const { agent, standsInFor } = staff;
  const role = roleOf(plan, assignment);
  const input: StepOrder = {
    plan: plan.id,
    index,
    stage,
    launch,
    attempt: Math.max(attempts, 1),
    role,
    ...staff,
    partners: isJoined(plan, assignment) ? partnersToLandWith(plan, assignment) : undefined,
    footing: isEarly(assignment) ? footingOf(assignment) : undefined,
    revised: assignment.revised,
    skipWork,
    paths,
    failure,
    mends,
    answers,
    steers: assignment.steers,
    notice: stage === 'review' ? undefined : assignment.notice,
    mayClaim: assignment.claims < MOST_CLAIMS && !plan.task(index).errand && !plan.task(index).sideEffect,
    allowed: assignment.allowedLaunch === launch || undefined,
    leaves: assignment.leaves,
    course: assignment.course,
    evidence: stage === 'review' ? assignment.evidence : undefined,
    findsCautions: findsCautions(plan, assignment) || undefined,
  };
  const isCall = plan.task(index).worker.type === 'function' && !agent && !skipWork;
  return startJob({
    name: stepName(assignment),
    type: 'step',
    scope: plan.run,
    input,
    heavy: !isCall,
    needs: isCall ? `functions ${plan.run}` : agent && needOf(plan.id, agent, standsInFor !== undefined),
    as: role === 'member' ? undefined : `leaf.${leafId(plan, assignment)}`,
  });
}

export function stopStep(plan: Plan, assignment: Assignment): Effect {
  return cancelJob(plan.run, stepName(assignment));
}

function tellDependants(plan: Plan, assignment: Assignment, event: AssignmentMail): Effect[] {
  return plan.dependantsOf(assignment.index).map((dependant) => toAssignment(plan.assignment(dependant), event));
}

export function sendReceipts(plan: Plan, assignment: Assignment): Effect[] {
  const { index, commit } = assignment;
  if (plan.dependantsOf(index).length === 0) return [];
  const version = interfaceVersion(
    plan.task(index),
    plan.dependenciesOf(index).map((other) => plan.task(other)),
  );
  return tellDependants(plan, assignment, {
    type: 'receipt',
    ...named(plan, assignment),
    commit,
    interfaceVersion: version,
  });
}

export function report(
  plan: Plan,
  assignment: Assignment,
  state: Extract<RunMail, { type: 'report' }>['state'],
  reason?: string,
): Effect {
  const remaining = state === 'failed' ? assignment.failure?.remaining : undefined;
  const heard = assignment.steers?.slice(0, assignment.heard ?? 0).filter(({ toMission }) => toMission).length;
  const writers = plan.stored.mission && assignment.work?.changed ? assignment.writers : undefined;
  return toDispatcher(plan, { type: 'report', ...named(plan, assignment), state, reason, remaining, heard, writers });
}

/** Gives up the task's place, and lets all know who wait for it. */
export function giveUp(
  plan: Plan,
  assignment: Assignment,
  state: 'failed' | 'blocked' | 'cancelled',
  reason: string,
): Effect[] {
  return [
    show(plan, assignment, state, { reason }),
    ...(assignment.launch > 0 ? [leaveAdmission(plan, assignment)] : []),
    ...tellDependants(plan, assignment, { type: 'dependency.failed', ...named(plan, assignment) }),
    // What blocks one task of a group blocks them all.
    ...(state === 'blocked' ? [] : tellPartners(plan, assignment, 'partner.failed')),
    report(plan, assignment, state, reason),
  ];
}

export function takeUpAgain(plan: Plan, assignment: Assignment): Effect[] {
  return [
    show(plan, assignment, 'pending'),
    ...tellDependants(plan, assignment, { type: 'dependency.resumed', ...named(plan, assignment) }),
    report(plan, assignment, 'open'),
    ...tellPartners(plan, assignment, 'partner.resumed'),
  ];
}

/** What a mission's leaf gains is recorded once the mission claims it, and only if that lacks it. */
export function recordClaim(plan: Plan, assignment: Assignment, paths: string[]): Effect[] {
  if (plan.stored.mission) return [];
  const { run, task, owner } = about(plan, assignment);
  const byLender = groupBy([...new Set(paths)], (path) => {
    const claim = judgeClaim(plan, assignment.index, path);
    return 'held' in claim && !assignment.report?.moved?.includes(path) ? claim.held?.by : undefined;
  });
  return [...byLender].map(([from, some]) =>
    mail({ address: 'leader' }, { type: 'claim', run, task, owner, paths: some, from }),
  );
}
