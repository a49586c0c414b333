import type { AnyStateMachine } from 'xstate';
import { clip, LONGEST } from '../../common/caps.js';
import type { Plan } from '../plan.js';
import { newGoal } from './context.js';
import { goalSetup } from './setup.js';

/** The leader's part that takes a goal, or a change to one, as far as an approved plan. `plan` has no tasks yet. */
export function goalMachine(plan: Plan): AnyStateMachine {
  return goalSetup(plan).createMachine({
    id: 'goal',
    context: newGoal(),
    initial: 'new',
    on: {
      'goal.resume': { actions: 'noteWishes' },
      'provider.resumed': { actions: 'notePause' },
      'goal.approve': { actions: 'refuse' },
      'goal.answer': { actions: 'refuse' },
      'goal.reject': { actions: 'refuse' },
      'goal.cancel': { target: '.cancelled', actions: 'noteCancel' },
    },
    states: {
      new: {
        exit: ['introduce', 'noteWishes'],
        on: { 'goal.start': [{ guard: 'hasProposal', target: 'proposed' }, { target: 'admitting' }] },
      },
      admitting: { always: [{ guard: 'isCovered', target: 'drafting' }, { target: 'uncovered' }] },
      uncovered: {
        entry: 'askForBudget',
        on: { 'goal.resume': { target: 'admitting', actions: 'noteWishes' } },
      },
      drafting: {
        entry: [
          'nextCall',
          {
            type: 'show',
            params: ({ context: { fault } }) => ({
              state: 'planning',
              reason: fault && `The planner's last answer went back to it. ${clip(fault.problem, LONGEST.finding)}`,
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
        entry: 'askWhyPaused',
        after: { pause: { target: 'paused', reenter: true } },
        on: {
          'limits.held': [
            { guard: 'needsPerson', target: 'failed', actions: 'failByPause' },
            { actions: ['notePause', 'showPause'] },
          ],
          'provider.resumed': { target: 'admitting', actions: 'notePause' },
          'goal.resume': { target: 'admitting', actions: 'noteWishes' },
        },
      },
      asking: {
        entry: {
          type: 'show',
          params: ({ context }) => ({ state: 'waiting', waitsFor: 'answer', reason: context.report?.reason }),
        },
        on: {
          'goal.answer': {
            guard: 'isThisWait',
            target: 'admitting',
            actions: ['noteAnswer', 'noteWishes', 'beginAfresh'],
          },
          'goal.reject': { guard: 'isThisWait', target: 'cancelled', actions: 'noteCancel' },
        },
      },
      proposed: { always: [{ guard: 'hasYes', target: 'launching' }, { target: 'approving' }] },
      approving: {
        entry: { type: 'show', params: { state: 'waiting', waitsFor: 'approval' } },
        always: { guard: 'hasYes', target: 'launching' },
        on: {
          'goal.approve': { guard: 'isThisWait', target: 'launching' },
          'goal.reject': { guard: 'isThisWait', target: 'cancelled', actions: 'noteCancel' },
          'goal.answer': {
            guard: 'isThisWait',
            target: 'admitting',
            actions: ['noteRequest', 'noteWishes', 'beginAfresh'],
          },
        },
      },
      launching: {
        entry: [{ type: 'show', params: { state: 'launching' } }, 'launch'],
        on: {
          'launch.done': { target: 'launched', actions: 'cancelLaunched' },
          'job.failed': { target: 'failed', actions: 'failByJob' },
          'goal.cancel': { actions: 'noteCancel' },
        },
      },
      launched: { tags: 'finished', on: { 'goal.cancel': { actions: ['noteCancel', 'cancelLaunched'] } } },
      answered: {
        tags: 'finished',
        entry: { type: 'show', params: ({ context }) => ({ state: 'answered', reason: context.report?.reason }) },
        on: { 'goal.cancel': {} },
      },
      failed: {
        tags: 'finished',
        entry: { type: 'show', params: ({ context }) => ({ state: 'failed', reason: context.report?.reason }) },
        on: { 'goal.cancel': {}, 'goal.resume': { target: 'admitting', actions: ['noteWishes', 'beginAfresh'] } },
      },
      cancelled: {
        tags: 'finished',
        entry: { type: 'show', params: ({ context }) => ({ state: 'cancelled', reason: context.cancelled }) },
        on: { 'goal.cancel': {} },
      },
    },
  });
}
