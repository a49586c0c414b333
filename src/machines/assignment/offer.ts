// A task's change in the merge queue. It goes there as its review begins, and may land once that has passed.

import type { Effect } from '../../actors/effects.js';
import type { Plan } from '../plan.js';
import { toQueue } from '../protocol.js';
import type { Failure } from '../step.js';
import type { Assignment } from './context.js';
import { named } from './effects.js';

export interface Move {
  changes: Partial<Assignment>;
  effects: Effect[];
}

const STAY: Move = { changes: {}, effects: [] };

/** A person may take days, and is not to be asked about a change that the queue can still send back. */
export function offerForReview(plan: Plan, assignment: Assignment): Move {
  if (assignment.stage !== 'review') return retract(plan, assignment);
  const needsPerson = plan.task(assignment.index).checks.some(({ kind }) => kind === 'manual');
  return assignment.offer || needsPerson ? STAY : newOffer(plan, assignment, 'reviewing');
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
  return {
    changes: { offer, offers: id },
    effects: [toQueue(plan, { type: 'change.offered', ...named(plan, assignment), commit, id, review })],
  };
}

/** One that is not reviewed cannot land, so there is no answer to wait for. Any other has left the queue by now. */
export function retract(plan: Plan, assignment: Assignment): Move {
  if (!assignment.offer && !assignment.returned) return STAY;
  const recall = toQueue(plan, { type: 'change.recalled', ...named(plan, assignment) });
  return {
    changes: { offer: undefined, returned: undefined },
    effects: assignment.offer === 'reviewing' ? [recall] : [],
  };
}

/** A review that found fault before it could be stopped has been paid for, so the worker is told of both. */
export function withReview({ report, evidence }: Assignment, returned: Failure): Failure {
  if (report?.outcome !== 'failed') return returned;
  return {
    reason: `${returned.reason}\n${report.reason}`,
    evidence: [...returned.evidence, ...evidence.filter(({ passed }) => !passed)],
  };
}
