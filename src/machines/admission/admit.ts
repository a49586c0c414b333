import type { Effect } from '../../actors/effects.js';
import { noUsage } from '../../common/usage.js';
import { overlaps } from '../../contract/paths/boundary.js';
import { shortfall } from '../budget.js';
import { type Choice, chainFor, choose } from '../fallback.js';
import { IMAGES_AT_ONCE } from '../map/mode.js';
import type { Plan } from '../plan.js';
import { type AssignmentMail, toAssignment } from '../protocol.js';
import {
  type Ask,
  accountOf,
  holderOf,
  idOf,
  isSame,
  type Ledger,
  lockOf,
  mayContend,
  needsLock,
  runsAlone,
  toAsk,
  toWaiting,
  type Waiting,
} from './ledger.js';
import { fits, sizeOf, sizeOfGrants, sizeOfWaiter, turnAway, willFreeRoom } from './room.js';

type Hold = Omit<Extract<AssignmentMail, { type: 'slot.withheld' }>, 'type' | 'launch'>;

/** In place of what a waiter was told, once that may no longer hold. */
const OUTDATED = 'outdated';

/** Has the next `admit` speak to those who were told of these holds, though it may have no slot for them. */
export function toBeToldAgain(plan: Plan, waiting: readonly Waiting[], holds: RegExp): Waiting[] {
  return waiting.map((waiter) =>
    holds.test(waiter[3]) ? toWaiting(plan, { ...toAsk(plan, waiter), told: OUTDATED }) : waiter,
  );
}

/** Grants free slots to those who asked first and can use them, and tells the others what holds them up. */
export function admit(plan: Plan, before: Ledger): { ledger: Ledger; effects: Effect[] } {
  // The reply is on its way, and those who asked first keep their place.
  if (before.asking?.length) return { ledger: before, effects: [] };
  const ledger = { ...before, slots: [...before.slots], locks: [...before.locks] };
  const effects: Effect[] = [];
  const passedOver: Waiting[] = [];
  let next = 0;
  let bytes: number | undefined;
  const cramped = new Set<Waiting>();
  /** Once room runs out: the tasks that hold a lock. They and leaves go first, since their ending is what frees room. */
  let begun: Set<number> | undefined;
  for (const waiter of before.waiting) {
    const [first] = ledger.slots;
    if (ledger.slots.length >= ledger.concurrency || (first && runsAlone(plan, first))) break;
    if (begun && !begun.has(waiter[0]) && !waiter[4]?.leaf) {
      cramped.add(waiter);
      passedOver.push(waiter);
      next++;
      continue;
    }
    const ask = toAsk(plan, waiter);
    const hold = holdOn(plan, ledger, ask);
    // Nothing overtakes a task that waits only to be alone, or it might wait for ever.
    if (!hold && runsAlone(plan, ask) && ledger.slots.length > 0) break;
    next++;
    const { launch } = ask;
    if (hold) {
      const told = `${hold.waitsFor}${hold.needsPerson ? '!' : ''}`;
      if (told !== ask.told)
        effects.push(toAssignment(holderOf(plan, ask), { type: 'slot.withheld', launch, ...hold }));
      passedOver.push(told === ask.told ? waiter : toWaiting(plan, { ...ask, told }));
    } else {
      const choice = choiceFor(plan, ledger, ask);
      const { slots, locks } = grantOf(plan, ledger, { ...ask, agent: choice?.agent, chain: undefined });
      bytes ??= sizeOf(plan, before);
      const grown = bytes + sizeOfGrants({ slots, locks }) - sizeOfWaiter(waiter);
      if (fits(grown, ledger, { locks })) {
        bytes = grown;
        ledger.locks.push(...locks);
        ledger.slots.push(...slots);
        effects.push(toAssignment(holderOf(plan, ask), { type: 'slot.granted', launch, choice }));
      } else {
        cramped.add(waiter);
        passedOver.push(waiter);
        begun ??= new Set(ledger.locks.flatMap(({ index, leaf }) => (leaf ? [] : index)));
      }
    }
  }
  const waiting = (next === 0 ? before.waiting : passedOver.concat(before.waiting.slice(next))).map((waiter) => {
    if (waiter[3] !== OUTDATED || cramped.has(waiter)) return waiter;
    const ask = toAsk(plan, waiter);
    const hold: Hold = { waitsFor: 'slot', reason: 'It waits for a slot.', needsPerson: false };
    effects.push(toAssignment(holderOf(plan, ask), { type: 'slot.withheld', launch: ask.launch, ...hold }));
    return toWaiting(plan, { ...ask, told: undefined });
  });
  if (cramped.size === 0 || willFreeRoom(plan, ledger, cramped)) return { ledger: { ...ledger, waiting }, effects };
  return {
    ledger: { ...ledger, waiting: waiting.filter((waiter) => !cramped.has(waiter)) },
    effects: [...effects, ...[...cramped].map((waiter) => turnAway(plan, toAsk(plan, waiter)))],
  };
}

function grantOf(plan: Plan, ledger: Ledger, ask: Ask): Pick<Ledger, 'slots' | 'locks'> {
  const takesLock = needsLock(plan, ask) && !holdsLock(ledger, ask);
  return {
    slots: [{ ...ask, told: undefined, usage: noUsage }],
    locks: takesLock ? [{ ...ask, told: undefined, agent: undefined }] : [],
  };
}

function holdOn(plan: Plan, ledger: Ledger, ask: Ask): Hold | undefined {
  const wanted = lockOf(plan, ask);
  const rival = holdsLock(ledger, ask)
    ? undefined
    : ledger.locks.find((lock) => mayContend(lock, ask) && overlaps(lockOf(plan, lock), wanted));
  if (rival)
    return { waitsFor: 'lock', reason: `Its paths overlap those of ${idOf(plan, rival)}.`, needsPerson: false };
  if (!ask.agent) return undefined;
  const isImage = ({ index, leaf }: Ask): boolean => !leaf && plan.task(index).errand?.reads?.isImage === true;
  if (isImage(ask) && ledger.slots.filter(isImage).length >= IMAGES_AT_ONCE)
    return { waitsFor: 'lock', reason: `Images go ${IMAGES_AT_ONCE} at a time.`, needsPerson: false };
  if (ledger.day) return { waitsFor: 'day', reason: ledger.day, needsPerson: false };
  if (!choiceFor(plan, ledger, ask)) {
    const chain = chainIn(plan, ask);
    const needsPerson = chain.every((agent) => ledger.needPerson?.includes(agent));
    return { waitsFor: 'provider', reason: chain.map((agent) => pauseOf(ledger, agent)).join(' '), needsPerson };
  }
  const reason = shortfall(accountOf(ledger), plan.settings.reserveTokens);
  return reason ? { waitsFor: 'budget', reason, needsPerson: !ledger.slots.some(({ agent }) => agent) } : undefined;
}

function chainIn({ settings }: Plan, { agent, chain }: Ask): string[] {
  return chain ?? (agent ? chainFor(agent, settings) : []);
}

function choiceFor(plan: Plan, ledger: Ledger, ask: Ask): Choice | undefined {
  return choose(chainIn(plan, ask), (agent) => pauseOf(ledger, agent));
}

function pauseOf({ paused }: Ledger, agent: string): string | undefined {
  return Object.hasOwn(paused, agent) ? `${agent} is paused: ${paused[agent]}` : undefined;
}

function holdsLock({ locks }: Ledger, ask: Ask): boolean {
  return locks.some((lock) => isSame(lock, ask));
}
