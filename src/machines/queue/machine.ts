import { type AnyStateMachine, assign } from 'xstate';
import type { Plan } from '../plan.js';
import { newQueue } from './context.js';
import { queueSetup } from './setup.js';

/**
 * The one writer of a plan's ref. It applies the leader's standing rules, so work lands while the leader sleeps: all
 * that is ready is merged and checked at once, and a batch that fails is halved until the change at fault stands alone.
 * The tasks of a group count as one change. A batch that passes before its reviews is kept, while the queue goes on.
 */
export function queueMachine(plan: Plan): AnyStateMachine {
  return queueSetup(plan).createMachine({
    id: 'queue',
    context: newQueue(plan),
    initial: 'closed',
    on: {
      'change.offered': { actions: 'takeOffer' },
      'change.reviewed': { actions: 'noteReview' },
      'change.grounded': { actions: 'noteGrounded' },
      'change.recalled': { actions: 'withdraw' },
      'queue.integrate': { actions: assign({ wantsIntegration: true }) },
      'queue.update': { actions: assign(({ event }) => ({ wantsUpdate: event.commit, shared: event.shared })) },
      'queue.halt': { actions: assign({ wantsIntegration: false }) },
      'plan.ended': { actions: assign({ ended: true }) },
    },
    states: {
      closed: { tags: 'resting', on: { 'queue.open': { target: 'idle', actions: 'open' } } },
      idle: {
        tags: 'resting',
        always: [
          { guard: 'mayLandChecked', target: 'decided', actions: 'takeChecked' },
          { guard: 'hasOffers', target: 'merging' },
          { guard: 'wantsUpdate', target: 'updating' },
          { guard: 'isCleared', target: 'integrated', actions: 'takeCleared' },
          { guard: 'wantsIntegration', target: 'integrating' },
        ],
      },
      merging: {
        entry: ['nextJob', 'takeBatch', 'merge'],
        always: { guard: 'isOvertaken', actions: 'stopJob' },
        on: {
          'change.offered': { guard: 'completesRun', actions: ['takeOffer', 'stopJob'] },
          'change.recalled': { guard: 'isInBatch', actions: ['withdraw', 'stopJob'] },
          'merge.done': [
            { guard: 'isVoid', target: 'idle' },
            { guard: 'passed', target: 'idle', actions: 'keepChecked' },
            { guard: 'triedSeveral', target: 'idle', actions: 'halveBatch' },
            { target: 'idle', actions: 'returnFirst' },
          ],
          'job.failed': [
            { guard: 'isVoid', target: 'idle' },
            { guard: 'triedSeveral', target: 'idle', actions: 'halveBatch' },
            { target: 'idle', actions: 'returnFirst' },
          ],
        },
      },
      decided: { always: [{ guard: 'isUnchecked', target: 'idle', actions: 'land' }, { target: 'publishing' }] },
      publishing: {
        entry: ['nextJob', 'publish'],
        on: {
          'publish.done': [
            { guard: 'moved', target: 'idle', actions: ['notePublished', 'land', 'reportIntegration'] },
            { target: 'stuck' },
          ],
          'job.failed': 'stuck',
        },
      },
      stuck: { tags: 'resting', entry: ['reportStuck', 'undecide'], on: { 'queue.resume': 'idle' } },
      updating: {
        entry: ['nextJob', 'update'],
        on: {
          'update.done': { target: 'idle', actions: ['takeUpdate', assign({ wantsUpdate: undefined })] },
          'job.failed': { target: 'idle', actions: ['dropUpdate', assign({ wantsUpdate: undefined })] },
        },
      },
      integrating: {
        entry: ['nextJob', assign({ wantsIntegration: false }), 'integrate'],
        on: {
          'queue.halt': { actions: 'stopJob' },
          'integrate.done': [
            { guard: 'passed', target: 'integrated', actions: 'noteIntegration' },
            { target: 'idle', actions: ['noteIntegration', 'reportIntegration'] },
          ],
          'job.failed': { target: 'idle', actions: ['noteIntegration', 'reportIntegration'] },
        },
      },
      integrated: {
        always: [
          { guard: 'isUnchecked', target: 'publishing' },
          { target: 'idle', actions: 'reportIntegration' },
        ],
      },
    },
  });
}
