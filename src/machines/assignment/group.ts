// An assignment's dealings with the tasks that it lands with.

import type { Effect } from '../../actors/effects.js';
import { nameSome } from '../../common/caps.js';
import type { Plan } from '../plan.js';
import { type AssignmentMail, toAssignment } from '../protocol.js';
import { unlandedPartners } from '../queue/groups.js';
import type { Assignment } from './context.js';

type PartnerMail = Extract<AssignmentMail, { type: 'partner.failed' | 'partner.resumed' }>;

/** A group lands whole, so the queue has accepted a partner only if that was carried or this task has landed too. */
export function partnersToLandWith(plan: Plan, { index, hasLanded }: Assignment): number[] {
  return hasLanded ? [] : unlandedPartners(plan, plan.stored.carried, index);
}

/** Such a task's steps leave its checks to the merge queue, so it goes there even with no change. */
export function isJoined(plan: Plan, assignment: Assignment): boolean {
  return partnersToLandWith(plan, assignment).length > 0;
}

/** Whether a task that it lands with has failed or was cancelled, so that more work would be in vain for now. */
export function isStranded(plan: Plan, assignment: Assignment): boolean {
  return Boolean(assignment.fallen?.length) && isJoined(plan, assignment) && assignment.cancelled === undefined;
}

export function afterWordOfPartner({ fallen = [] }: Assignment, { type, index }: PartnerMail): Partial<Assignment> {
  const others = fallen.filter((other) => other !== index);
  return { fallen: type === 'partner.failed' ? [...others, index] : others };
}

/** `to` is one partner, or else all. */
export function tellPartners(plan: Plan, assignment: Assignment, type: PartnerMail['type'], to?: number): Effect[] {
  const { index } = assignment;
  return partnersToLandWith(plan, assignment)
    .filter((other) => to === undefined || other === to)
    .map((other) => toAssignment(plan.assignment(other), { type, index, task: plan.task(index).id }));
}

export function whyBlocked(plan: Plan, { broken: [dependency], fallen = [] }: Assignment): string {
  if (dependency !== undefined) return `It depends on ${plan.task(dependency).id}, which was not accepted.`;
  const names = nameSome(fallen.map((index) => plan.task(index).id));
  return `It lands with ${names}, which failed or was cancelled, so nothing of their group has landed.`;
}
