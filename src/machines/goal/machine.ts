import { type AnyStateMachine, assertEvent, assign, setup } from 'xstate';
import { perform } from '../../actors/effects.js';
import { addUsage, noUsage } from '../../common/usage.js';
import { isExhausted, shortfall } from '../admission/ledger.js';
import { pauseMs } from '../pause.js';
import type { Plan } from '../plan.js';
import { type Goal, ledgerOf, newGoal } from './context.js';
import * as say from './effects.js';
import { type DraftReport, type GoalMail, MOST_TRIES } from './protocol.js';

/** The leader's part that takes a goal, or a change to one, as far as an approved plan. `plan` has no tasks yet. */
export function goalMachine(plan: Plan): AnyStateMachine {
  const lack = (goal: Goal): string | undefined => shortfall(plan, ledgerOf(plan, goal));

  return setup({
    types: {} as { context: Goal; events: GoalMail },
    delays: { pause: ({ context }) => pauseMs(context.pauses - 1, context.report?.retryAfterMs) },
    guards: {
      hasProposal: ({ event }) => event.type === 'goal.start' && event.proposal !== undefined,
      isCovered: ({ context }) => lack(context) === undefined,
      isThisCall: ({ context, event }) => 'job' in event && event.job === say.draftName(context),
      isCancelled: ({ context }) => context.cancelled !== undefined,
      outcomeIs: ({ context }, outcome: DraftReport['outcome']) => context.report?.outcome === outcome,
      mayTryAgain: ({ context }) => context.report?.outcome === 'faulty' && context.faults < MOST_TRIES,
      hasYes: ({ context }) => context.yes,
    },
    actions: {
      introduce: (args) => perform(args, say.introduce(plan)),
      show: (args, standing: say.Standing) => perform(args, say.show(plan, args.context, standing)),
      noteWishes: assign(({ context, event }) => ({
        yes: context.yes || ('yes' in event && event.yes === true),
        ...(event.type === 'goal.start' && { proposal: event.proposal }),
        ...(event.type === 'goal.resume' && {
          budget: { ...context.budget, ...event.budget },
          concurrency: event.concurrency ?? context.concurrency,
        }),
      })),
      nextCall: assign({ calls: ({ context }) => context.calls + 1 }),
      startDraft: (args) => perform(args, say.startDraft(plan, args.context)),
      stopDraft: (args) => perform(args, say.stopDraft(plan, args.context)),
      countUsage: (args) => {
        const { context, event } = args;
        assertEvent(event, ['draft.spending', 'draft.done']);
        const mustStop = event.type === 'draft.spending' && isExhausted(ledgerOf(plan, context, event.usage));
        perform(args, say.showUsage(plan, context, event.usage), mustStop ? say.stopDraft(plan, context) : []);
      },
      takeReport: assign(({ context, event }) => {
        assertEvent(event, ['draft.done', 'job.failed']);
        const { outcome, reason, retryAfterMs, usage, proposal, fault }: DraftReport =
          event.type === 'draft.done' ? event : { outcome: 'hopeless', reason: event.message, usage: noUsage };
        return {
          report: { outcome, reason, retryAfterMs },
          proposal: proposal ?? context.proposal,
          fault: fault ?? context.fault,
          faults: context.faults + (fault ? 1 : 0),
          pauses: outcome === 'paused' ? context.pauses + 1 : 0,
          spent: addUsage(context.spent, usage),
          dearest: Math.max(context.dearest, usage.usd ?? 0),
        };
      }),
      noteAnswer: assign(({ context, event }) => {
        assertEvent(event, 'goal.answer');
        return { answers: [...context.answers, { question: context.report?.reason ?? '', answer: event.text }] };
      }),
      noteRequest: assign(({ context, event }) => {
        assertEvent(event, 'goal.answer');
        return { requests: [...context.requests, event.text] };
      }),
      beginAfresh: assign({ faults: 0, fault: undefined, cancelled: undefined }),
      noteCancel: assign(({ event }) => (event.type === 'goal.cancel' ? { cancelled: event.reason } : {})),
      launch: (args) => perform(args, say.launch(plan, args.context)),
      cancelLaunched: (args) => perform(args, say.cancelLaunched(plan, args.context)),
    },
  }).createMachine({
    id: 'goal',
    context: newGoal(),
    initial: 'new',
    on: { 'goal.resume': { actions: 'noteWishes' }, 'goal.cancel': { target: '.cancelled', actions: 'noteCancel' } },
    states: {
      new: {
        exit: ['introduce', 'noteWishes'],
        on: { 'goal.start': [{ guard: 'hasProposal', target: 'proposed' }, { target: 'admitting' }] },
      },
      admitting: { always: [{ guard: 'isCovered', target: 'drafting' }, { target: 'uncovered' }] },
      uncovered: {
        entry: {
          type: 'show',
          params: ({ context }) => ({ state: 'waiting', waitsFor: 'budget', reason: lack(context) }),
        },
        on: { 'goal.resume': { target: 'admitting', actions: 'noteWishes' } },
      },
      drafting: {
        entry: [
          'nextCall',
          {
            type: 'show',
            params: ({ context: { fault } }) => ({
              state: 'planning',
              reason: fault && `The planner's last answer went back to it. ${fault.problem.slice(0, 1000)}`,
            }),
          },
          'startDraft',
        ],
        on: {
          'draft.spending': { guard: 'isThisCall', actions: 'countUsage' },
          'draft.done': { guard: 'isThisCall', target: 'reported', actions: ['countUsage', 'takeReport'] },
          'job.failed': { guard: 'isThisCall', target: 'reported', actions: 'takeReport' },
          // The goal ends only once the planner has, so that all it spent is counted.
          'goal.cancel': { actions: ['noteCancel', 'stopDraft'] },
        },
      },
      reported: {
        always: [
          { guard: 'isCancelled', target: 'cancelled' },
          { guard: { type: 'outcomeIs', params: 'proposed' }, target: 'proposed' },
          { guard: { type: 'outcomeIs', params: 'answered' }, target: 'answered' },
          { guard: { type: 'outcomeIs', params: 'asks' }, target: 'asking' },
          { guard: { type: 'outcomeIs', params: 'paused' }, target: 'paused' },
          { guard: { type: 'outcomeIs', params: 'stopped' }, target: 'admitting' },
          { guard: 'mayTryAgain', target: 'admitting' },
          { target: 'failed' },
        ],
      },
      paused: {
        entry: {
          type: 'show',
          params: ({ context }) => ({
            state: 'planning',
            waitsFor: 'provider',
            reason: `${plan.settings.defaultAgent} is paused: ${context.report?.reason}`,
          }),
        },
        after: { pause: 'admitting' },
      },
      asking: {
        entry: {
          type: 'show',
          params: ({ context }) => ({ state: 'waiting', waitsFor: 'answer', reason: context.report?.reason }),
        },
        on: { 'goal.answer': { target: 'admitting', actions: ['noteAnswer', 'noteWishes', 'beginAfresh'] } },
      },
      proposed: { always: [{ guard: 'hasYes', target: 'launching' }, { target: 'approving' }] },
      approving: {
        entry: { type: 'show', params: { state: 'waiting', waitsFor: 'approval' } },
        always: { guard: 'hasYes', target: 'launching' },
        on: {
          'goal.approve': 'launching',
          'goal.answer': { target: 'admitting', actions: ['noteRequest', 'noteWishes', 'beginAfresh'] },
        },
      },
      launching: {
        entry: [{ type: 'show', params: { state: 'launching' } }, 'launch'],
        on: {
          'launch.done': { target: 'launched', actions: 'cancelLaunched' },
          'job.failed': { target: 'failed', actions: 'takeReport' },
          'goal.cancel': { actions: 'noteCancel' },
        },
      },
      launched: { on: { 'goal.cancel': { actions: ['noteCancel', 'cancelLaunched'] } } },
      answered: {
        entry: { type: 'show', params: ({ context }) => ({ state: 'answered', reason: context.report?.reason }) },
        on: { 'goal.cancel': {} },
      },
      failed: {
        entry: { type: 'show', params: ({ context }) => ({ state: 'failed', reason: context.report?.reason }) },
        on: { 'goal.cancel': {}, 'goal.resume': { target: 'admitting', actions: ['noteWishes', 'beginAfresh'] } },
      },
      cancelled: {
        entry: { type: 'show', params: ({ context }) => ({ state: 'cancelled', reason: context.cancelled }) },
        on: { 'goal.cancel': {} },
      },
    },
  });
}
