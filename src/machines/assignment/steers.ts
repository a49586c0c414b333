// What words from a person or an owner, and a person's taking it over, do to a task.

import { type Effect, tellJob } from '../../actors/effects.js';
import { announce, type Fate } from '../events.js';
import type { Plan } from '../plan.js';
import type { AssignmentMail } from '../protocol.js';
import { whyDeaf, whyTooMuch } from '../steering/words.js';
import type { Steer, StepWord } from '../step.js';
import { type Assignment, afresh, rung } from './context.js';
import { about, stepName } from './effects.js';

const BY_HAND =
  '## Work by hand\n\nA person has worked on this task by hand, in these files. Keep what they wrote, and do what is left.\n';

/** Those that no worker has had, so that its files cannot be trusted to follow them. */
export function unheard({ steers = [], heard = 0 }: Assignment): Steer[] {
  return steers.slice(heard);
}

/** A mission has counted what it passes on to its leaves. */
export function whyRefused(plan: Plan, { index, steers = [] }: Assignment, steer: Steer): string | undefined {
  return whyDeaf(plan.task(index)) ?? (steer.toMission ? undefined : whyTooMuch(steers, steer.text));
}

/** Whether its next step, or the one under way, only judges files that are finished. */
export function isPastWork({ stage, skipWork }: Assignment): boolean {
  return stage === 'review' || (stage === 'work' && skipWork);
}

/** The same attempt goes on. What the last was blamed for is forgotten once its checks have passed. */
export function backToWork({ attempts, stage, report, failure }: Assignment): Partial<Assignment> {
  const hasPassed = stage === 'review' || report?.outcome === 'passed';
  return { stage: 'work', skipWork: false, resuming: attempts > 0, failure: hasPassed ? undefined : failure };
}

/** Whether no agent could read a reason, and its command is not to be run again. */
export function isRejectionFinal(plan: Plan, assignment: Assignment): boolean {
  const { worker, sideEffect } = plan.task(assignment.index);
  if (sideEffect || worker.type === 'agent') return sideEffect;
  return rung(plan, assignment) !== 'member' && !rung(plan, { ...assignment, failures: assignment.failures + 1 });
}

/** A person's reason costs an agent no rung. A command cannot read it, so that climbs as far as its owner's agent. */
export function failuresAfterReason(plan: Plan, assignment: Assignment): number {
  const { index, failures } = assignment;
  const mayClimb = plan.task(index).worker.type !== 'agent' && rung(plan, { ...assignment, failures: failures + 1 });
  return mayClimb ? failures + 1 : failures;
}

/** What a person calls done has dealt with all that was said. They may have mended the last failure too. */
export function afterHandback(
  plan: Plan,
  assignment: Assignment,
  { work, done, note }: Extract<AssignmentMail, { type: 'handback' }>,
): Partial<Assignment> {
  const steers = [...(assignment.steers ?? []), ...(note ? [note] : [])];
  const {
    began: _began,
    unsaved: _unsaved,
    rewrittenBy: _by,
    conflicts: _conflicts,
    ...kept
  } = assignment.work ?? work;
  const isUnplanned = assignment.stage === 'plan' && !done && !work.changed;
  return {
    ...afresh(assignment),
    holder: undefined,
    failure: undefined,
    ready: undefined,
    work: { ...kept, ...work },
    steers,
    stage: isUnplanned ? 'plan' : 'work',
    resuming: assignment.attempts > 0,
    ...(done
      ? {
          skipWork: true,
          shaken: undefined,
          heard: steers.length,
          agentWrote: plan.task(assignment.index).worker.type === 'agent',
        }
      : { notice: work.changed ? BY_HAND : undefined }),
  };
}

export function showSteer(plan: Plan, assignment: Assignment, steer: Steer, fate: Fate, reason?: string): Effect {
  return announce({ type: 'steer.noted', ...about(plan, assignment), steer, fate, reason });
}

export function passToStep(plan: Plan, assignment: Assignment): Effect {
  const { steers = [] } = assignment;
  return tellJob(plan.run, stepName(assignment), steers.length, { steers } satisfies StepWord);
}

/** Whether its work was done without a steer that has come since. */
export function isOutdated(context: Assignment): boolean {
  return unheard(context).length > 0 && isPastWork(context);
}
