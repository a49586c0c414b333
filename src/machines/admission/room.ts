// Admission keeps itself within the limit of a state: a turn that could not be stored would lose an ask, and hang the run.
import type { Effect } from '../../actors/effects.js';
import { limits } from '../../common/limits.js';
import type { Plan } from '../plan.js';
import { toAssignment } from '../protocol.js';
import { type Ask, holderOf, type Ledger, type Waiting } from './ledger.js';

/** Asks and grants fill this much. The rest is for budgets, pauses and timers. */
const ROOM = limits.stateBytes - 32 * 1024;
/** Asks stop short of it, so that those that wait can still be granted. */
const ROOM_FOR_ASKS = ROOM - 32 * 1024;
/** Bytes at their largest: of a waiter without its `more`, and of what a slot comes to note while it is held. */
const [WAITER, SLOT_GROWTH] = [26, 60];
/** Each holder of a lock may have an offer in the merge queue, whose state has the same limit. */
const MOST_LOCKS = 3000;

const sizes = new WeakMap<object, number>();

function bytesOf(entry: object): number {
  const bytes = sizes.get(entry) ?? new TextEncoder().encode(JSON.stringify(entry)).length + 1;
  sizes.set(entry, bytes);
  return bytes;
}

/** Beyond the room that is kept for each of the plan's tasks to wait in. */
export function sizeOfWaiter([, , , , more]: Waiting): number {
  return more ? WAITER + bytesOf(more) : 0;
}

export function sizeOfGrants({ slots, locks }: Pick<Ledger, 'slots' | 'locks'>): number {
  return [...slots, ...locks].reduce((sum, held) => sum + bytesOf(held), slots.length * SLOT_GROWTH);
}

/** Errs towards more. */
export function sizeOf(plan: Plan, ledger: Ledger): number {
  const kept = plan.tasks.length * WAITER + sizeOfGrants(ledger);
  return ledger.waiting.reduce((sum, waiter) => (waiter[4] ? sum + sizeOfWaiter(waiter) : sum), kept);
}

export function mayWait(plan: Plan, ledger: Ledger, waiter: Waiting): boolean {
  return !waiter[4] || sizeOf(plan, ledger) + sizeOfWaiter(waiter) <= ROOM_FOR_ASKS;
}

/** A leaf's lock is exempt from the count, since its offer goes to its mission's queue. */
export function fits(bytes: number, held: Ledger, { locks }: Pick<Ledger, 'locks'>): boolean {
  return bytes <= ROOM && (held.locks.length < MOST_LOCKS || locks.every(({ leaf }) => leaf));
}

/** Whether a holder will get on though `cramped` have no room. A mission may not, since its leaves need some. */
export function willFreeRoom(plan: Plan, { slots, locks }: Ledger, cramped: Set<Waiting>): boolean {
  if (slots.length > 0) return true;
  const stuck = new Set([...cramped].map(([index, , , , more]) => `${more?.leaf?.plan} ${index}`));
  return locks.some(
    ({ index, leaf }) => (leaf || plan.task(index).kind !== 'mission') && !stuck.has(`${leaf?.plan} ${index}`),
  );
}

export function turnAway(plan: Plan, ask: Ask): Effect {
  const reason = `The run's record of who waits and who works is at its limit of ${limits.stateBytes / 1024} KB. Retry this task once others have ended.`;
  return toAssignment(holderOf(plan, ask), {
    type: 'slot.refused',
    launch: ask.launch,
    failure: { reason, evidence: [] },
  });
}
