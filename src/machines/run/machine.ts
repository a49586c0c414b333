import type { AnyStateMachine } from 'xstate';
import type { Plan } from '../plan.js';
import { newRun, type Run } from './context.js';
import { runSetup } from './setup.js';

/**
 * The dispatcher's part for one plan: the leader's for a run, an owner's for the leaves of a mission. It issues the
 * missions, then only counts reports until it is time to accept the whole.
 */
export function runMachine(plan: Plan): AnyStateMachine {
  return runSetup(plan).createMachine({
    id: 'run',
    context: newRun(plan),
    initial: 'new',
    on: {
      report: { actions: 'noteReport' },
      'run.approve': { actions: 'refuse' },
      'run.reject': { actions: 'refuse' },
      'baseline.decided': { actions: 'refuse' },
      'run.steer': { actions: 'passOnSteer' },
      'queue.moved': { actions: 'noteHead' },
    },
    states: {
      new: {
        exit: 'introduce',
        on: { 'run.start': [{ guard: 'isUnapproved', target: 'proposed' }, { target: 'active' }] },
      },
      proposed: {
        entry: { type: 'ask', params: { waitsFor: 'approval', reason: 'Its plan needs approval.' } },
        exit: { type: 'show', params: { state: 'running' } },
        on: {
          'run.approve': { guard: 'isThisWait', target: 'active' },
          'run.reject': { guard: 'isThisWait', target: 'active.working', actions: ['beginEnding', 'cancelTasks'] },
          'run.cancel': { target: 'active.working', actions: ['beginEnding', 'cancelTasks'] },
        },
      },
      active: {
        initial: 'starting',
        on: {
          'run.cancel': {
            target: '.working',
            actions: ['beginEnding', 'cancelTasks', { type: 'tellQueue', params: 'queue.halt' }],
          },
          'queue.stuck': {
            actions: {
              type: 'show',
              params: ({ event }) => ({ state: 'waiting', waitsFor: 'branch', reason: event.reason }),
            },
          },
          'run.resume': {
            actions: [
              { type: 'show', params: { state: 'running' } },
              { type: 'tellQueue', params: 'queue.resume' },
            ],
          },
        },
        states: {
          starting: {
            always: [
              { guard: 'wasIssued', target: 'working' },
              { guard: 'hasNoRepository', target: 'working', actions: 'issue' },
              { target: 'preparing' },
            ],
          },
          preparing: {
            entry: 'prepare',
            on: {
              'prepare.done': { guard: 'isThisJob', target: 'prepared', actions: 'noteBaseline' },
              'job.failed': { guard: 'isThisJob', target: 'working', actions: ['beginEnding', 'cancelTasks'] },
              'run.cancel': { target: 'working', actions: ['stopPreparing', 'beginEnding', 'cancelTasks'] },
            },
          },
          prepared: {
            always: [
              { guard: 'isRed', target: 'red' },
              { target: 'working', actions: 'issue' },
            ],
          },
          red: {
            entry: { type: 'ask', params: ({ context }) => ({ waitsFor: 'baseline', reason: redReason(context) }) },
            exit: { type: 'show', params: { state: 'running' } },
            on: {
              'baseline.decided': [
                { guard: 'changesCheck', target: 'preparing', actions: 'decideBaseline' },
                { guard: 'isThisWait', target: 'working', actions: ['decideBaseline', 'issue'] },
              ],
              'run.reject': { guard: 'isThisWait', target: 'working', actions: ['beginEnding', 'cancelTasks'] },
              // A person may have installed a tool, or started a service.
              'run.resume': 'preparing',
            },
          },
          working: {
            entry: ['nextClock', 'startClock'],
            exit: 'stopClock',
            after: { overdue: { actions: 'recordOverdue' } },
            always: { guard: 'isSettled', target: 'settled' },
            on: {
              report: [
                { guard: 'aborts', actions: ['noteReport', 'beginEnding', 'cancelTasks'] },
                // The retried task would wait for a mission that a run which is ending never issues.
                { guard: 'reopensUnissued', target: 'starting', actions: ['noteReport', 'takeUpAgain'] },
              ],
              'clock.done': { guard: 'isOutOfTime', actions: ['noteOutOfTime', 'stopItems'] },
            },
          },
          settled: {
            always: [
              { guard: 'hasUntried', target: 'working', actions: 'retryUntried' },
              { guard: 'isComplete', target: 'integrating' },
              { guard: 'wasCancelled', target: '#run.cancelled' },
              { target: '#run.failed' },
            ],
          },
          integrating: {
            entry: { type: 'tellQueue', params: 'queue.integrate' },
            always: { guard: 'hasNoRepository', target: '#run.accepted' },
            on: {
              'queue.integrated': [
                { guard: 'passed', target: '#run.accepted', actions: 'noteIntegration' },
                { guard: 'namesRepair', target: 'working', actions: ['noteIntegration', 'reopen'] },
                { target: '#run.failed', actions: 'noteIntegration' },
              ],
            },
          },
          // The merge is brief, and its conflicts must reach their owners, so it cannot be cancelled.
          updating: {
            entry: ['noteUntried', 'update'],
            on: {
              'queue.updated': [
                { guard: 'wasNotMerged', target: '#run.failed', actions: 'noteUnmerged' },
                { target: 'working', actions: 'reopen' },
              ],
              'run.cancel': {},
            },
          },
        },
      },
      accepted: {
        tags: 'finished',
        entry: { type: 'end', params: 'accepted' },
        on: { 'run.update': 'active.updating' },
      },
      failed: {
        tags: 'finished',
        entry: { type: 'end', params: 'failed' },
        on: {
          report: { guard: 'reopens', target: 'active', actions: ['noteReport', 'takeUpAgain'] },
          'run.resume': { target: 'active', actions: 'takeUpAgain' },
          'run.update': { target: 'active.updating', actions: 'takeUpAgain' },
        },
      },
      cancelled: {
        tags: 'finished',
        entry: { type: 'end', params: 'cancelled' },
        on: {
          report: { guard: 'reopens', target: 'active', actions: ['noteReport', 'takeUpAgain'] },
          'run.resume': { target: 'active', actions: 'takeUpAgain' },
        },
      },
    },
  });
}

function redReason({ red, why }: Run): string {
  const names = red.map((check) =>
    'command' in check ? `\`${check.command}\`` : 'path' in check ? check.path : check.kind,
  );
  return `The project's checks fail before any work is done: ${names.join(', ')}.${why ? `\n\n${why}` : ''}`;
}
