import { and, assertEvent, assign, enqueueActions, setup } from 'xstate';
import { type Effect, mail, perform, startJob } from '../../actors/effects.js';
import { type EscortMail, escortOf } from '../escort/protocol.js';
import { retryMs, unforeseen } from '../escort/standing.js';
import { afterNews, type Lookout, newLookout, pollOrder, turnOf, withWatch } from './context.js';
import { LOOKOUT_SCOPE, type LookoutMail } from './protocol.js';

const toEscort = (run: string, letter: EscortMail = { type: 'escort.nudge' }): Effect => mail(escortOf(run), letter);

/**
 * Polls the forge for the whole team, in one pass. It starts an escort for each labelled issue, wakes those with news, and
 * lets one merge at a time.
 */
export const lookoutMachine = setup({
  types: {} as { context: Lookout; events: LookoutMail },
  delays: { poll: ({ context: { trouble, tries, pollMs } }) => (trouble ? retryMs(trouble, tries) : pollMs) },
  guards: {
    hasNewHost: ({ context }) => context.hasNewHost,
    mayTry: ({ context }) => context.trouble?.code !== 'forge-limit',
    hasNothingToWatch: ({ context, event }) =>
      event.type === 'poll.done' &&
      !event.news &&
      !event.trouble &&
      context.watched.length === 0 &&
      !context.hasNewHost,
  },
  actions: {
    poll: enqueueActions(({ context, enqueue }) => {
      const afresh = context.hasNewHost && { cursor: undefined, trouble: undefined, tries: 0, hasNewHost: false };
      const lookout = { ...context, ...afresh, passes: context.passes + 1 };
      const input = pollOrder(lookout);
      enqueue.assign({ ...lookout, hasBacklog: input.hasBacklog, hasRoom: false });
      enqueue((args) =>
        perform(args, startJob({ name: `poll-${lookout.passes}`, type: 'poll', scope: LOOKOUT_SCOPE, input })),
      );
    }),
    takeNews: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, ['poll.done', 'job.failed']);
      if (event.type === 'job.failed')
        return enqueue.assign({ trouble: unforeseen(event.message), tries: context.tries + 1 });
      const { pollMs = context.pollMs, trouble, news } = event;
      enqueue.assign({ pollMs, trouble, tries: trouble ? context.tries + 1 : 0 });
      if (!news) return;
      const { watched, woken } = afterNews(context, news);
      const { cursor, hasBacklog, isRationed, taken } = news;
      enqueue.assign({ watched, cursor, hasBacklog, isRationed });
      const opened = taken.map(({ run, brief }) => toEscort(run, { type: 'escort.open', brief }));
      enqueue((args) =>
        perform(
          args,
          opened,
          woken.map((run) => toEscort(run)),
        ),
      );
    }),
    setWatch: enqueueActions(({ context, event, enqueue }) => {
      assertEvent(event, 'watch.set');
      const { watched, isNew } = withWatch(context, event.watch);
      enqueue.assign({ watched });
      if (isNew) enqueue((args) => perform(args, toEscort(event.watch.run)));
    }),
    endWatch: assign(({ context, event }) => {
      assertEvent(event, 'watch.ended');
      return { watched: context.watched.filter(({ run }) => run !== event.run), hasRoom: true };
    }),
    passTurn: enqueueActions(({ context, enqueue }) => {
      const turn = turnOf(context);
      enqueue.assign({ turn });
      if (turn && turn !== context.turn)
        enqueue((args) => perform(args, toEscort(turn.run, { type: 'escort.turn', ticket: turn.ticket })));
    }),
    noteHost: assign({ hasNewHost: true }),
  },
}).createMachine({
  id: 'lookout',
  context: newLookout,
  initial: 'idle',
  on: {
    'host.serving': { actions: 'noteHost' },
    'watch.set': { actions: ['setWatch', 'passTurn'] },
    'watch.ended': { actions: ['endWatch', 'passTurn'] },
  },
  states: {
    idle: {
      always: { guard: 'hasNewHost', target: 'polling' },
      on: { 'watch.set': { target: 'polling', actions: ['setWatch', 'passTurn', 'noteHost'] } },
    },
    polling: {
      entry: 'poll',
      on: {
        'poll.done': [
          { guard: 'hasNothingToWatch', target: 'idle', actions: 'takeNews' },
          { target: 'waiting', actions: 'takeNews' },
        ],
        'job.failed': { target: 'waiting', actions: 'takeNews' },
      },
    },
    waiting: {
      always: { guard: and(['hasNewHost', 'mayTry']), target: 'polling' },
      after: { poll: 'polling' },
    },
  },
});
