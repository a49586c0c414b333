// With `start_early`, a task stands on its dependencies' verified changes until those have landed.

import type { Effect } from '../../actors/effects.js';
import { nameSome } from '../../common/caps.js';
import type { Task } from '../../contract/model.js';
import type { Plan } from '../plan.js';
import { type AssignmentMail, toAssignment } from '../protocol.js';
import type { Unlanded } from '../step.js';
import type { Assignment } from './context.js';

/** Each is merged into every view that stands on it, and is kept in the state of every task that does. */
const MOST_UNLANDED = 32;

export function needsPerson({ checks }: Task): boolean {
  return checks.some(({ kind }) => kind === 'manual');
}

/** Whether its work can be done again, and lands by the queue with nobody's say. */
function isRevocable(task: Task): boolean {
  return !task.sideEffect && !task.errand && !needsPerson(task);
}

/** Never a mission, whose leaves have a branch of their own that begins at the run's head. */
export function mayStartEarly(plan: Plan, index: number): boolean {
  if (!plan.settings.startEarly || plan.isCarried(index)) return false;
  const task = plan.task(index);
  return task.worker.type === 'agent' && task.kind === 'pack' && !task.delegation && isRevocable(task);
}

/** All the changes under its own that may not have landed, each after those that it stands on. */
export function footingOf({ verified = [] }: Assignment): Unlanded[] {
  const all = verified.flatMap(({ under, index, commit }) => [...under, { index, commit }]);
  return all.filter(({ index }, at) => all.findIndex((other) => other.index === index) === at);
}

/** Whether it stands on any change that has not landed. */
export function isEarly({ verified = [] }: Assignment): boolean {
  return verified.length > 0;
}

export function standsOn({ verified = [] }: Assignment, dependency: number): boolean {
  return verified.some(({ index }) => index === dependency);
}

/** Whether each of its dependencies has landed, or may be stood on. */
export function hasFooting(assignment: Assignment): boolean {
  const { awaited, verified = [] } = assignment;
  return awaited.length === verified.length && footingOf(assignment).length <= MOST_UNLANDED;
}

/** The checks of a task of a group have not run before it lands, so it is never verified. */
export function tellVerified(plan: Plan, assignment: Assignment, isJoined: boolean): Effect[] {
  const { index, work } = assignment;
  if (isJoined || !work) return [];
  const word = { index, task: plan.task(index).id, commit: work.commit, under: footingOf(assignment) };
  return tellEarly(plan, index, { type: 'dependency.verified', ...word });
}

export function tellWithdrawn(plan: Plan, { index }: Assignment): Effect[] {
  return tellEarly(plan, index, { type: 'dependency.withdrawn', index, task: plan.task(index).id });
}

function tellEarly(plan: Plan, index: number, event: AssignmentMail): Effect[] {
  if (!plan.settings.startEarly || !isRevocable(plan.task(index))) return [];
  return plan
    .dependantsOf(index)
    .flatMap((dependant) => (mayStartEarly(plan, dependant) ? toAssignment(plan.assignment(dependant), event) : []));
}

export function afterVerified(
  { awaited, verified = [] }: Assignment,
  { index, commit, under }: Extract<AssignmentMail, { type: 'dependency.verified' }>,
): Partial<Assignment> {
  const others = verified.filter((other) => other.index !== index);
  const isKept = awaited.includes(index) && others.length < MOST_UNLANDED;
  return isKept ? { verified: [...others, { index, commit, under }] } : {};
}

export function afterWithdrawn({ verified, shaken = [] }: Assignment, dependency: number): Partial<Assignment> {
  return {
    verified: verified?.filter(({ index }) => index !== dependency),
    shaken: [...new Set([...shaken, dependency])],
  };
}

/** What a change stood on has landed before it. */
export function afterLanded({ verified = [] }: Assignment, dependency: number): Partial<Assignment> {
  const under = verified.find(({ index }) => index === dependency)?.under ?? [];
  const isOpen = ({ index }: Unlanded): boolean => index !== dependency && !under.some((each) => each.index === index);
  return {
    verified: verified.flatMap((word) =>
      word.index === dependency ? [] : { ...word, under: word.under.filter(isOpen) },
    ),
  };
}

/**
 * Its agent goes on from its files, since passing checks would not show that they still fit. That costs no attempt, and
 * what failed on the old footing is not held against it.
 */
export function onNewFooting(assignment: Assignment): Partial<Assignment> {
  const { shaken, attempts, agentWrote, skipWork, failures, stage, report, failure } = assignment;
  if (!shaken) return {};
  if (attempts === 0) return { shaken: undefined };
  return {
    shaken: undefined,
    revised: takenBack(assignment),
    stage: 'work',
    skipWork: skipWork && !agentWrote,
    resuming: true,
    failures: Math.min(failures, 0),
    failure: stage === 'review' || report?.outcome === 'passed' ? undefined : failure,
  };
}

function takenBack({ revised = [], shaken = [] }: Assignment): number[] {
  return [...new Set([...revised, ...shaken])];
}

export function whyUnfounded(plan: Plan, assignment: Assignment): string | undefined {
  const names = nameSome(takenBack(assignment).map((index) => plan.task(index).id));
  return names
    ? `It began on the work of ${names}, which was taken back. It goes on from the next version.`
    : undefined;
}

export function whyDoubted({ failure }: Assignment): string {
  return `It failed on work that has not landed. It goes on if that changes, and fails if that lands. ${failure?.reason}`;
}
