import { assertEvent, assign, enqueueActions, setup } from 'xstate';
import { announcement, envelopeOf, mail, perform } from '../../actors/effects.js';
import { keyOf } from '../../actors/identity.js';
import { clip, LONGEST } from '../../common/caps.js';
import { limits } from '../../common/limits.js';
import { addUsage } from '../../common/usage.js';
import { msOf } from '../../common/utc.js';
import { parsePart } from '../plan.js';
import { describePause, isOutOfPauses, pauseMs } from './back-off.js';
import { endOf, holdOf, type Limits, newLimits, today } from './context.js';
import type { LimitsMail } from './protocol.js';

/** Its events belong to no run, and must outlast a crash for a person to be told of them. */
const JOURNAL = 'limits';
const MOST_PROVIDERS = 100;
const MOST_UNCOUNTED = 20;
/** Past this only runs are listed. The others ask again by themselves. */
const ROOM_FOR_WAITERS = limits.stateBytes / 4;

/** When mail was sent. Only this machine's own timers come with no envelope. */
const timeOf = (event: object): number => msOf(envelopeOf(event)?.at ?? '');

/**
 * Keeps what holds for every run, goal and member: which providers are paused, and what the day has cost. Each call of
 * an agent reads its state first and reports to it afterwards, and whoever was held back waits for its word.
 */
export const limitsMachine = setup({
  types: {} as { context: Limits; events: LimitsMail },
  actions: {
    turnDay: assign(({ context, event }) => ({
      day: today(context, event.type === 'day.ended' ? endOf(event) : timeOf(event)),
    })),
    setCap: assign(({ context, event }) => {
      assertEvent(event, 'cap.set');
      return { perDay: event.perDay, day: { ...context.day, isTold: undefined } };
    }),
    count: assign(({ context: { day }, event }) => {
      assertEvent(event, ['call.spending', 'call.ended']);
      const agent = 'agent' in event ? clip(event.agent) : '';
      const more = ('uncounted' in event ? event.uncounted : [])
        .filter((unit) => !day.uncounted.some((known) => known.agent === agent && known.unit === unit))
        .map((unit) => ({ agent, unit }));
      const uncounted = [...day.uncounted, ...more].slice(0, MOST_UNCOUNTED);
      return { day: { ...day, spent: addUsage(day.spent, event.usage), uncounted } };
    }),
    judgeProvider: enqueueActions(({ context: { providers }, event, enqueue }) => {
      assertEvent(event, 'call.ended');
      const { provider, fault, served } = event;
      const known = providers.find((each) => each.provider === provider);
      // Calls that were under way together meet one fault, and count once.
      if (known?.pause || !(fault || served)) return;
      const others = providers.filter((each) => each !== known);
      if (!fault) return enqueue.assign({ providers: others });
      const agent = clip(event.agent);
      const faults = (known?.faults ?? 0) + 1;
      const needsPerson = isOutOfPauses(faults);
      const delay = pauseMs(faults, fault.ms);
      const reason = describePause(clip(fault.reason, LONGEST.finding), faults, delay, envelopeOf(event)?.at);
      const pause = { reason, until: needsPerson ? undefined : timeOf(event) + delay };
      enqueue.assign({ providers: [...others.slice(1 - MOST_PROVIDERS), { provider, agent, faults, pause }] });
      enqueue.cancel(provider);
      if (!needsPerson) enqueue.raise({ type: 'pause.ended', provider }, { id: provider, delay });
      const paused = { type: 'provider.paused', agent, reason, needsPerson, ms: needsPerson ? undefined : delay };
      enqueue((args) => perform(args, announcement(paused, JOURNAL)));
    }),
    /** The count of faults stays until a call is served. */
    endPause: enqueueActions(({ context: { providers }, event, enqueue }) => {
      assertEvent(event, ['pause.ended', 'wait.begun']);
      const { provider } = event;
      if (provider === undefined || (event.type === 'wait.begun' && !event.lift)) return;
      enqueue.cancel(provider);
      enqueue.assign({
        providers: providers.map((each) => (each.provider === provider ? { ...each, pause: undefined } : each)),
      });
    }),
    liftPauses: enqueueActions(({ context, enqueue }) => {
      for (const { provider } of context.providers) enqueue.cancel(provider);
      enqueue.assign({ providers: [] });
    }),
    answerWaiter: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, 'wait.begun');
      const { waiter, agent, provider = '' } = event;
      const hold = holdOf(context, provider, timeOf(event));
      const others = context.waiters.filter((each) => each.agent !== agent || keyOf(each.waiter) !== keyOf(waiter));
      const isRun = parsePart(waiter.part ?? '')?.machine === 'admission';
      const isListed = hold && (isRun || JSON.stringify(others).length < ROOM_FOR_WAITERS);
      const on = hold?.waitsFor === 'day' ? 'day' : provider;
      enqueue.assign({ waiters: isListed ? [...others, { waiter, agent, on }] : others });
      const reply = hold ? { type: 'limits.held', agent, ...hold } : { type: 'provider.resumed', agent };
      enqueue((args) => perform(args, mail(waiter, reply)));
      if (hold?.waitsFor !== 'day') return;
      const { date, isTold } = context.day;
      enqueue.cancel('day');
      enqueue.raise({ type: 'day.ended', date }, { id: 'day', delay: hold.ms });
      enqueue.assign({ day: { ...context.day, isTold: true } });
      if (!isTold)
        enqueue((args) => perform(args, announcement({ type: 'day.spent', day: date, reason: hold.reason }, JOURNAL)));
    }),
    /** Who waits for the day is woken by a new day or a new cap, either of which is not yet told. */
    wakeWaiters: enqueueActions(({ context: { waiters, providers, day }, enqueue }) => {
      const holds = new Set(providers.flatMap(({ provider, pause }) => (pause ? provider : [])));
      if (day.isTold) holds.add('day');
      else enqueue.cancel('day');
      const woken = waiters.filter(({ on }) => !holds.has(on));
      if (woken.length === 0) return;
      enqueue.assign({ waiters: waiters.filter(({ on }) => holds.has(on)) });
      const letters = woken.map(({ waiter, agent }) => mail(waiter, { type: 'provider.resumed', agent }));
      enqueue((args) => perform(args, letters));
    }),
  },
}).createMachine({
  id: 'limits',
  context: newLimits,
  on: {
    'cap.set': { actions: ['turnDay', 'setCap', 'wakeWaiters'] },
    'call.spending': { actions: ['turnDay', 'count', 'wakeWaiters'] },
    'call.ended': { actions: ['turnDay', 'count', 'judgeProvider', 'wakeWaiters'] },
    'wait.begun': { actions: ['turnDay', 'endPause', 'wakeWaiters', 'answerWaiter'] },
    'pause.ended': { actions: ['endPause', 'wakeWaiters'] },
    'day.ended': { actions: ['turnDay', 'wakeWaiters'] },
    'pauses.lifted': { actions: ['turnDay', 'liftPauses', 'wakeWaiters'] },
  },
});
