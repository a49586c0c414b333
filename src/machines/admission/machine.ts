import { type AnyStateMachine, assertEvent, assign, enqueueActions, setup } from 'xstate';
import { envelopeOf, perform } from '../../actors/effects.js';
import { clip, LONGEST } from '../../common/caps.js';
import { addUsage } from '../../common/usage.js';
import { describePause, isOutOfPauses, pauseMs, pausesAfterCall } from '../back-off.js';
import { afterSpending, isExhausted } from '../budget.js';
import type { Plan } from '../plan.js';
import { type AdmissionMail, toAssignment } from '../protocol.js';
import { admit } from './admit.js';
import { accountOf, holderOf, isSame, type Ledger, needsLock, newLedger, toAsk, toWaiting, without } from './ledger.js';
import { mayWait, turnAway } from './room.js';

/** Hands out a run's slots, path locks and budget, and holds back work for a provider that is paused. */
export function admissionMachine(plan: Plan): AnyStateMachine {
  return setup({
    types: {} as { context: Ledger; events: AdmissionMail },
    actions: {
      enqueue: enqueueActions(({ context, event, enqueue }) => {
        assertEvent(event, 'slot.ask');
        const { type: _, ...ask } = event;
        const { waiting, locks } = context;
        const waiter = toWaiting(plan, ask);
        if (!mayWait(plan, context, waiter)) return enqueue((args) => perform(args, turnAway(plan, ask)));
        // One that wants more paths lets go of those it has, so that two such tasks cannot wait for each other.
        const kept = locks.filter(
          (lock) => !isSame(lock, ask) || (!lock.byHand && lock.paths?.length === ask.paths?.length),
        );
        enqueue.assign({ waiting: [...waiting, waiter], locks: kept, ended: undefined });
      }),
      noteSpending: assign(({ context, event }) => {
        assertEvent(event, 'slot.spending');
        return { slots: context.slots.map((slot) => (isSame(slot, event) ? { ...slot, usage: event.usage } : slot)) };
      }),
      addSpending: assign(({ context, event }) => {
        assertEvent(event, 'spending.added');
        return { spent: addUsage(context.spent, event.usage) };
      }),
      stopIfExhausted: enqueueActions(({ context, enqueue }) => {
        const spenders = context.slots.filter(({ agent, told }) => agent && !told);
        if (spenders.length === 0 || !isExhausted(accountOf(context))) return;
        enqueue.assign({
          slots: context.slots.map((slot) => (spenders.includes(slot) ? { ...slot, told: 'stop' } : slot)),
        });
        enqueue((args) =>
          perform(
            args,
            spenders.map((slot) => toAssignment(holderOf(plan, slot), { type: 'budget.spent', launch: slot.launch })),
          ),
        );
      }),
      pauseProvider: enqueueActions(({ context: { slots, paused, pauses }, event, enqueue }) => {
        assertEvent(event, 'slot.free');
        const agent = slots.find((slot) => isSame(slot, event))?.agent;
        if (!agent || Object.hasOwn(paused, agent)) return;
        const count = pausesAfterCall(Object.hasOwn(pauses, agent) ? (pauses[agent] ?? 0) : 0, Boolean(event.pause));
        enqueue.assign({ pauses: { ...pauses, [agent]: count } });
        if (!event.pause) return;
        const delay = pauseMs(count, event.pause.ms);
        const reason = describePause(clip(event.pause.reason, LONGEST.excerpt), count, delay, envelopeOf(event)?.at);
        enqueue.assign({ paused: { ...paused, [agent]: reason } });
        if (!isOutOfPauses(count)) enqueue.raise({ type: 'provider.resumed', agent }, { id: `resume ${agent}`, delay });
      }),
      resumeProvider: assign(({ context, event }) => {
        assertEvent(event, 'provider.resumed');
        return {
          paused: Object.fromEntries(Object.entries(context.paused).filter(([agent]) => agent !== event.agent)),
        };
      }),
      liftPauses: enqueueActions(({ context, enqueue }) => {
        for (const agent of Object.keys(context.paused)) enqueue.cancel(`resume ${agent}`);
        enqueue.assign({ paused: {}, pauses: {} });
      }),
      // The next pause has another end, of which they must hear.
      forgetPauseTold: assign({
        waiting: ({ context }) =>
          context.waiting.map((waiter) =>
            waiter[3].startsWith('provider') ? toWaiting(plan, { ...toAsk(plan, waiter), told: undefined }) : waiter,
          ),
      }),
      freeSlot: assign(({ context: { slots, spent, dearest }, event }) => {
        assertEvent(event, ['slot.free', 'lock.free', 'lock.hold']);
        const slot = slots.find((each) => isSame(each, event));
        if (!slot) return {};
        const usage = ('usage' in event && event.usage) || slot.usage;
        return { slots: without(slots, event), ...afterSpending({ spent, dearest }, usage) };
      }),
      freeLock: assign(({ context: { waiting, locks }, event }) => {
        assertEvent(event, ['lock.free', 'lock.hold']);
        const others = waiting.filter((waiter) => waiter[0] !== event.index || !isSame(toAsk(plan, waiter), event));
        return { waiting: others, locks: event.type === 'lock.free' ? without(locks, event) : locks };
      }),
      // A person does not wait for a rival's lock. If they change the same lines, the merge finds that.
      holdLock: assign(({ context: { locks }, event }) => {
        assertEvent(event, 'lock.hold');
        const { type: _, ...lock } = event;
        const isHeld = locks.some((other) => isSame(other, lock) && other.paths?.length === lock.paths?.length);
        return isHeld || !needsLock(plan, lock) ? {} : { locks: [...without(locks, lock), { ...lock, byHand: true }] };
      }),
      setLimits: assign(({ context, event }) => {
        assertEvent(event, 'limits.set');
        const waiting = context.waiting.map((waiter) => toWaiting(plan, { ...toAsk(plan, waiter), told: undefined }));
        return {
          budget: { ...context.budget, ...event.budget },
          concurrency: event.concurrency ?? context.concurrency,
          waiting,
        };
      }),
      admit: enqueueActions(({ context, enqueue }) => {
        const { ledger, effects } = admit(plan, context);
        enqueue.assign(ledger);
        enqueue((args) => perform(args, effects));
      }),
    },
  }).createMachine({
    id: 'admission',
    context: newLedger(plan),
    on: {
      'slot.ask': { actions: ['enqueue', 'admit'] },
      'slot.spending': { actions: ['noteSpending', 'stopIfExhausted'] },
      'spending.added': { actions: ['addSpending', 'stopIfExhausted'] },
      'slot.free': { actions: ['pauseProvider', 'freeSlot', 'stopIfExhausted', 'admit'] },
      'lock.free': { actions: ['freeSlot', 'freeLock', 'admit'] },
      'lock.hold': { actions: ['freeSlot', 'freeLock', 'holdLock', 'admit'] },
      'limits.set': { actions: ['setLimits', 'admit'] },
      'plan.ended': { actions: assign({ ended: true }) },
      'provider.resumed': { actions: ['resumeProvider', 'forgetPauseTold', 'admit'] },
      'pauses.lifted': { actions: ['liftPauses', 'forgetPauseTold', 'admit'] },
    },
  });
}
