import { and, assertEvent, assign, enqueueActions, setup } from 'xstate';
import { perform } from '../../actors/effects.js';
import { announce } from '../events.js';
import { afterAct, afterChoice, afterRuling, afterSight, type Escort, newEscort } from './context.js';
import { afterWords, msUntilMerge, nextAct, questionOf, toTell } from './decide.js';
import * as say from './effects.js';
import type { EscortMail } from './protocol.js';
import { retryMs, unforeseen } from './standing.js';

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/**
 * Takes one run from its issue to the end of its pull request. It looks at the run and the forge, does one thing that
 * is safe to repeat, and looks again. At rest it has no job and asks the forge nothing: the lookout nudges it.
 */
export const escortMachine = setup({
  types: {} as { context: Escort; events: EscortMail; input: { run: string } },
  delays: {
    retry: ({ context: { trouble, tries } }) => (trouble ? retryMs(trouble, tries) : 0),
    poll: ({ context }) => context.trouble?.pollMs ?? 0,
    ciOverdue: ({ context }) => msUntilMerge(context) || Number.POSITIVE_INFINITY,
  },
  guards: {
    isThisJob: ({ context, event }) => 'job' in event && event.job === say.jobName(context),
    failed: ({ context, event }) =>
      'job' in event &&
      event.job === say.jobName(context) &&
      (event.type === 'job.failed' || event.trouble !== undefined),
    isStale: ({ context }) => context.isStale === true,
    hasAct: ({ context }) => context.act !== undefined,
    isInVain: ({ context: { act, done } }) => act !== undefined && same(act, done),
    hasEnded: ({ context }) => context.done?.type === 'end',
    hasTold: ({ context }) => context.done?.type === 'tell',
    mustTell: ({ context }) => toTell(context) !== undefined,
    mayTry: ({ context }) => context.trouble?.code !== 'forge-limit',
  },
  actions: {
    takeBrief: assign(({ context, event }) => {
      assertEvent(event, 'escort.open');
      return {
        brief: context.brief ?? event.brief,
        published: undefined,
        ending: undefined,
        done: undefined,
        tries: 0,
      };
    }),
    takeRuling: assign(({ context, event }) => {
      assertEvent(event, 'escort.rule');
      const question = questionOf(context);
      return question?.key === event.key ? afterRuling(context, question, event.isApproved) : {};
    }),
    noteEnding: assign(({ event }) => (event.type === 'escort.close' ? { ending: event.reason } : {})),
    takeTurn: assign(({ context: { turn }, event }) => {
      assertEvent(event, 'escort.turn');
      return turn?.ticket === event.ticket ? { turn: { ...turn, isGiven: true }, isStale: true } : {};
    }),
    giveUpTurn: assign({ turn: undefined }),
    noteReopening: assign({ isReopened: true }),
    callOff: (args) => perform(args, say.callOff(args.context)),
    noteNudge: assign({ isStale: true }),
    beginLook: assign({ isStale: undefined, act: undefined }),
    order: enqueueActions(({ context, enqueue }) => {
      enqueue.assign({ jobs: context.jobs + 1 });
      enqueue((args) => perform(args, say.order(args.context)));
    }),
    takeSight: assign(({ context, event }) =>
      event.type === 'look.done' && event.sight ? afterWords(afterSight(context, event.sight)) : {},
    ),
    choose: assign(({ context }) => afterChoice(context, nextAct(context))),
    chooseToTell: assign({ act: ({ context }) => toTell(context) }),
    takeReport: assign(({ context, event }) => (event.type === 'act.done' ? afterAct(context, event) : {})),
    noteTrouble: assign(({ context, event }) => {
      assertEvent(event, ['look.done', 'act.done', 'job.failed']);
      const trouble = event.type === 'job.failed' ? unforeseen(event.message) : event.trouble;
      return context.act?.type === 'tell' ? {} : { trouble, tries: context.tries + 1 };
    }),
    noteInVain: assign(({ context: { act, tries, sight } }) => ({
      trouble: {
        code: 'forge-down',
        message: `The last step (${act?.type}) has not shown any effect yet.`,
        pollMs: sight?.rules.pollMs ?? 0,
      },
      tries: tries + 1,
    })),
    forgetDone: assign({ done: undefined }),
    forgetTrouble: assign({ trouble: undefined, tries: 0 }),
    show: enqueueActions(({ context, enqueue }, state: say.State) => {
      const shown = say.standingOf(context, state);
      if (same(shown, context.shown)) return;
      enqueue.assign({ shown });
      enqueue((args) => perform(args, announce({ type: 'forge.noted', run: context.run, ...shown })));
    }),
    tellLookout: (args) => perform(args, say.tellLookout(args.context)),
    leaveLookout: (args) => perform(args, say.tellLookout(args.context, true)),
  },
}).createMachine({
  id: 'escort',
  context: ({ input }) => newEscort(input.run),
  initial: 'new',
  on: {
    'escort.nudge': { actions: 'noteNudge' },
    'escort.turn': { actions: 'takeTurn' },
    'escort.open': { actions: ['takeBrief', 'noteNudge', { type: 'show', params: 'working' }] },
    'escort.rule': { actions: ['takeRuling', 'noteNudge', { type: 'show', params: 'working' }] },
    // Its job may still be waiting for a host.
    'escort.close': { target: '.ended', actions: ['noteEnding', 'callOff'] },
    // Of a job that was called off.
    'look.done': {},
    'act.done': {},
    'job.failed': {},
  },
  states: {
    new: {
      on: {
        'escort.open': {
          target: 'looking',
          actions: ['takeBrief', 'tellLookout', { type: 'show', params: 'working' }],
        },
      },
    },
    looking: {
      entry: ['beginLook', 'order'],
      on: {
        'look.done': [
          { guard: 'failed', target: 'troubled', actions: 'noteTrouble' },
          { guard: 'isThisJob', target: 'deciding', actions: ['takeSight', 'choose'] },
        ],
        'job.failed': { guard: 'failed', target: 'troubled', actions: 'noteTrouble' },
      },
    },
    deciding: {
      always: [
        { guard: 'isInVain', target: 'troubled', actions: 'noteInVain' },
        { guard: 'hasAct', target: 'acting', actions: { type: 'show', params: 'working' } },
        { guard: 'isStale', target: 'looking' },
        { target: 'resting' },
      ],
    },
    acting: {
      entry: 'order',
      on: {
        'act.done': [
          { guard: 'failed', target: 'thwarted', actions: 'noteTrouble' },
          { guard: 'isThisJob', target: 'acted', actions: 'takeReport' },
        ],
        'job.failed': { guard: 'failed', target: 'thwarted', actions: 'noteTrouble' },
      },
    },
    acted: {
      always: [{ guard: 'hasEnded', target: 'ended' }, { guard: 'hasTold', target: 'troubled' }, { target: 'looking' }],
    },
    thwarted: { always: [{ guard: 'mustTell', target: 'acting', actions: 'chooseToTell' }, { target: 'troubled' }] },
    troubled: {
      entry: ['forgetDone', 'giveUpTurn', { type: 'show', params: 'retrying' }, 'tellLookout'],
      initial: 'pausing',
      // A nudge shortens the wait, but not below one poll: the failure itself may be what nudges it.
      states: {
        pausing: { after: { poll: 'backingOff' } },
        backingOff: { always: { guard: and(['isStale', 'mayTry']), target: '#escort.looking' } },
      },
      after: { retry: 'looking' },
      on: {
        'escort.open': { target: 'looking', actions: ['takeBrief', { type: 'show', params: 'working' }] },
        'escort.rule': { target: 'looking', actions: ['takeRuling', { type: 'show', params: 'working' }] },
      },
    },
    resting: {
      entry: [
        'forgetDone',
        'forgetTrouble',
        { type: 'show', params: ({ context }) => say.stateAtRest(context) },
        'tellLookout',
      ],
      always: { guard: 'isStale', target: 'looking' },
      after: { ciOverdue: 'looking' },
    },
    ended: {
      tags: 'finished',
      entry: ['giveUpTurn', { type: 'show', params: 'ended' }, 'leaveLookout'],
      on: {
        'escort.rule': {},
        'escort.close': {},
        'escort.open': {
          target: 'looking',
          actions: ['takeBrief', 'noteReopening', 'tellLookout', { type: 'show', params: 'working' }],
        },
      },
    },
  },
});
