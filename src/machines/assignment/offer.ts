// A task's change in the merge queue. It goes there as its review begins, and may land once that has passed. For as
// long as it is there, its dependants may start early on it.

import type { Effect } from '../../actors/effects.js';
import type { Plan } from '../plan.js';
import { toQueue } from '../protocol.js';
import type { Failure } from '../step.js';
import type { Assignment, Move } from './context.js';
import { named } from './effects.js';
import { needsPerson, tellVerified, tellWithdrawn } from './footing.js';
import { isJoined } from './group.js';

const STAY: Move = { changes: {}, effects: [] };

/**
 * Not where a person is to approve it: that may take days, and the question must not vanish meanwhile. One that has just
 * gained paths first gets their lock, or it might wait for a task that waits for it to land.
 */
export function offerForReview(plan: Plan, assignment: Assignment): Move {
  if (assignment.stage !== 'review') return retract(plan, assignment);
  const { index, offer, report } = assignment;
  return offer || needsPerson(plan.task(index)) || report?.paths?.length
    ? STAY
    : newOffer(plan, assignment, 'reviewing');
}

/** For a change that lacks nothing but the merged check. */
export function offerToLand(plan: Plan, assignment: Assignment): Move {
  const { offer, offers: id = 0 } = assignment;
  if (offer !== 'reviewing') return newOffer(plan, assignment, 'landing');
  return {
    changes: { offer: 'landing' },
    effects: [toQueue(plan, { type: 'change.reviewed', ...named(plan, assignment), id })],
  };
}

function newOffer(plan: Plan, assignment: Assignment, offer: Assignment['offer']): Move {
  const id = (assignment.offers ?? 0) + 1;
  const commit = assignment.work?.commit ?? '';
  const review = offer === 'reviewing' ? 'open' : undefined;
  const after = assignment.verified?.map(({ index, commit }) => ({ index, commit }));
  return {
    changes: { offer, offers: id },
    effects: [
      toQueue(plan, { type: 'change.offered', ...named(plan, assignment), commit, id, review, after }),
      ...tellVerified(plan, assignment, isJoined(plan, assignment)),
    ],
  };
}

/** One that is not reviewed cannot land, so there is no answer to wait for. Any other has left the queue by now. */
export function retract(plan: Plan, assignment: Assignment): Move {
  if (!assignment.offer && !assignment.returned) return STAY;
  const recall = toQueue(plan, { type: 'change.recalled', ...named(plan, assignment) });
  return {
    changes: { offer: undefined, returned: undefined },
    effects: [...(assignment.offer === 'reviewing' ? [recall] : []), ...tellWithdrawn(plan, assignment)],
  };
}

/** The queue does not remember which of a task's changes it has landed. */
export function tellGrounded(plan: Plan, assignment: Assignment, dependency: number): Effect[] {
  const { offer, offers: id = 0, shaken } = assignment;
  return offer && !shaken
    ? [toQueue(plan, { type: 'change.grounded', ...named(plan, assignment), id, dependency })]
    : [];
}

/** A review that found fault before it could be stopped has been paid for, so the worker is told of both. */
export function withReview({ report, evidence }: Assignment, returned: Failure): Failure {
  if (report?.outcome !== 'failed') return returned;
  return {
    reason: `${returned.reason}\n${report.reason}`,
    evidence: [...returned.evidence, ...evidence.filter(({ passed }) => !passed)],
  };
}
