import { type AnyStateMachine, assertEvent, assign, enqueueActions, setup } from 'xstate';
import { perform } from '../../actors/effects.js';
import { addUsage } from '../../common/usage.js';
import { afterSpending, isExhausted } from '../budget.js';
import { beginWait } from '../limits/protocol.js';
import type { Plan } from '../plan.js';
import { type AdmissionMail, toAssignment } from '../protocol.js';
import { admit, toBeToldAgain } from './admit.js';
import { accountOf, holderOf, isSame, type Ledger, needsLock, newLedger, toAsk, toWaiting, without } from './ledger.js';
import { mayWait, turnAway } from './room.js';

/** Hands out a run's slots, path locks and budget, and holds back work while the team's limits do. */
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
      askWhyPaused: enqueueActions(({ context: { slots, paused, day, asking = [] }, event, enqueue }) => {
        assertEvent(event, 'slot.free');
        const agent = slots.find((slot) => isSame(slot, event))?.agent;
        if (!agent || !event.pause || day || Object.hasOwn(paused, agent) || asking.includes(agent)) return;
        const wait = beginWait({ waiter: plan.admission, agent, provider: event.pause.provider });
        enqueue.assign({ asking: [...asking, agent] });
        enqueue((args) => perform(args, wait));
      }),
      notePause: assign(({ context, event }) => {
        assertEvent(event, ['limits.held', 'provider.resumed']);
        const { agent } = event;
        const others = (agents: string[] = []): string[] => agents.filter((other) => other !== agent);
        const paused = Object.fromEntries(Object.entries(context.paused).filter(([other]) => other !== agent));
        const free = { paused, asking: others(context.asking), needPerson: others(context.needPerson) };
        if (event.type === 'provider.resumed') return { ...free, day: undefined };
        if (event.waitsFor === 'day') return { ...free, day: event.reason };
        const needPerson = event.needsPerson ? [...free.needPerson, agent] : free.needPerson;
        return { ...free, paused: { ...paused, [agent]: event.reason }, needPerson };
      }),
      forgetPauses: assign({ paused: {}, needPerson: undefined, day: undefined, asking: undefined }),
      // The next pause has another end, of which they must hear.
      forgetPauseTold: assign({
        waiting: ({ context }) => toBeToldAgain(plan, context.waiting, /^(provider|day)/),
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
        const waiting = toBeToldAgain(plan, context.waiting, /^(budget|provider|day)/);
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
      'slot.free': { actions: ['askWhyPaused', 'freeSlot', 'stopIfExhausted', 'admit'] },
      'lock.free': { actions: ['freeSlot', 'freeLock', 'admit'] },
      'lock.hold': { actions: ['freeSlot', 'freeLock', 'holdLock', 'admit'] },
      'limits.set': { actions: ['setLimits', 'admit'] },
      'plan.ended': { actions: assign({ ended: true }) },
      'limits.held': { actions: ['notePause', 'admit'] },
      'provider.resumed': { actions: ['notePause', 'forgetPauseTold', 'admit'] },
      'pauses.lifted': { actions: ['forgetPauses', 'forgetPauseTold', 'admit'] },
    },
  });
}
