import { type AnyStateMachine, assertEvent, assign, enqueueActions, setup } from 'xstate';
import { cancelJob, perform, startJob } from '../../actors/effects.js';
import { announce, type Hold, type RunState } from '../events.js';
import type { Plan } from '../plan.js';
import { type RunMail, toQueue } from '../protocol.js';
import {
  afterDecision,
  doomed,
  newRun,
  type PrepareOrder,
  queueStandards,
  type Run,
  someTaskIs,
  tasksThatAre,
  withStanding,
} from './context.js';
import * as say from './effects.js';

/**
 * The dispatcher's part for one plan: the leader's for a run, an owner's for the leaves of a mission. It issues the
 * missions, then only counts reports until it is time to accept the whole.
 */
export function runMachine(plan: Plan): AnyStateMachine {
  const ofPlan = { run: plan.run, plan: plan.id };
  const jobName = ({ preparations }: Run): string => `prepare-${preparations}`;

  return setup({
    types: {} as { context: Run; events: RunMail },
    delays: { overdue: plan.settings.missionTimeoutMs },
    guards: {
      hasNoRepository: () => plan.stored.git === null,
      isThisJob: ({ context, event }) => 'job' in event && event.job === jobName(context),
      isRed: ({ context }) => context.red.length > 0,
      changesCheck: ({ event }) =>
        event.type === 'baseline.decided' && (event.command !== undefined || event.junit !== undefined),
      isSettled: ({ context }) => !someTaskIs(context, 'open'),
      isComplete: ({ context }) => !context.ending && !someTaskIs(context, 'failed', 'blocked', 'cancelled'),
      wasCancelled: ({ context }) =>
        context.ending
          ? context.ending.as === 'cancelled'
          : someTaskIs(context, 'cancelled') && !someTaskIs(context, 'failed'),
      isUnapproved: () => plan.stored.unapproved === true,
      isOutOfTime: ({ context, event }) => 'job' in event && event.job === say.clockName(context) && !context.ending,
      wasIssued: ({ context }) => context.issued,
      aborts: ({ context, event }) =>
        event.type === 'report' &&
        event.state === 'failed' &&
        !context.ending &&
        plan.task(event.index).onFailure === 'abort',
      reopens: ({ event }) => event.type === 'report' && event.state === 'open',
      reopensUnissued: ({ context, event }) => event.type === 'report' && event.state === 'open' && !context.issued,
      passed: ({ event }) => event.type === 'queue.integrated' && !event.failure,
      namesRepair: ({ event }) => event.type === 'queue.integrated' && event.repair !== undefined,
    },
    actions: {
      introduce: (args) => perform(args, say.introduce(plan)),
      show: (args, { state, ...hold }: { state: RunState; waitsFor?: Hold; reason?: string }) =>
        perform(args, say.show(plan, state, hold)),
      end: (args, state: 'accepted' | 'failed' | 'cancelled') => perform(args, say.end(plan, args.context, state)),
      prepare: enqueueActions(({ context, enqueue }) => {
        const input: PrepareOrder = { plan: plan.id, checks: context.standards.checks };
        enqueue.assign({ preparations: context.preparations + 1 });
        enqueue((args) =>
          perform(args, startJob({ name: jobName(args.context), type: 'prepare', scope: plan.run, input })),
        );
      }),
      stopPreparing: (args) => perform(args, cancelJob(plan.run, jobName(args.context))),
      noteBaseline: enqueueActions(({ context, event, enqueue }) => {
        assertEvent(event, 'prepare.done');
        const { red, baseline, evidence } = event;
        enqueue.assign({ red, standards: { ...context.standards, baseline } });
        if (evidence.length > 0)
          enqueue((args) =>
            perform(args, announce({ type: 'run.checked', ...ofPlan, on: 'base', passed: red.length === 0, evidence })),
          );
      }),
      decideBaseline: assign(({ context, event }) =>
        event.type === 'baseline.decided' ? { standards: afterDecision(context, event), red: [] } : {},
      ),
      issue: enqueueActions(({ context, enqueue }) => {
        const open = plan.stored.git
          ? [toQueue(plan, { type: 'queue.open', standards: queueStandards(plan, context) })]
          : [];
        enqueue.assign({ issued: true });
        enqueue((args) => perform(args, open, say.issueMissions(plan, context)));
      }),
      noteReport: assign(({ context, event }) => {
        assertEvent(event, 'report');
        const standings = withStanding(context.standings, event.index, event.state);
        const isFirstFailure = plan.stored.mission && event.state === 'failed' && !context.failure;
        return isFirstFailure
          ? { standings, failure: { reason: `Its leaf ${event.task} failed: ${event.reason}`, evidence: [] } }
          : { standings };
      }),
      nextClock: assign({ clocks: ({ context }) => (context.clocks ?? 0) + 1 }),
      startClock: (args) => perform(args, say.startClock(plan, args.context)),
      stopClock: (args) => perform(args, say.stopClock(plan, args.context)),
      noteOutOfTime: assign({ ending: { as: 'failed', reason: "The map's time limit was reached." } }),
      stopItems: (args) => perform(args, say.stopItems(plan, args.context)),
      recordOverdue: (args) => perform(args, say.recordOverdue(plan, args.context)),
      beginEnding: assign(({ event }) => {
        assertEvent(event, ['report', 'run.cancel', 'job.failed']);
        if (event.type === 'report')
          return { ending: { as: 'failed', reason: `${event.task} failed, and its on_failure is abort.` } };
        return {
          ending:
            event.type === 'run.cancel'
              ? { as: 'cancelled', reason: event.reason }
              : { as: 'failed', reason: event.message },
        };
      }),
      cancelTasks: (args) => {
        const { context } = args;
        // What depends on a failed task is blocked by it, and should say so.
        const spared = doomed(plan, context);
        const open = tasksThatAre(context, 'open').filter((index) => !context.issued || !spared.has(index));
        perform(args, say.tellEach(plan, open, { type: 'cancel', reason: context.ending?.reason ?? '' }));
      },
      // Tasks that were stopped only because another failed go on when that one does.
      takeUpAgain: enqueueActions(({ context, enqueue }) => {
        const stopped =
          context.ending?.as === 'failed'
            ? tasksThatAre(context, 'cancelled').filter((index) => !plan.task(index).sideEffect)
            : [];
        const standings = stopped.reduce((marks, index) => withStanding(marks, index, 'open'), context.standings);
        enqueue.assign({ ending: undefined, failure: undefined, standings });
        enqueue((args) => perform(args, say.show(plan, 'running'), say.tellEach(plan, stopped, { type: 'retry' })));
        // The run may have ended while its branch could not move.
        if (plan.stored.git) enqueue((args) => perform(args, toQueue(plan, { type: 'queue.resume' })));
      }),
      noteHead: enqueueActions(({ event, enqueue }) => {
        assertEvent(event, 'queue.moved');
        enqueue.assign({ head: event.head });
        if (!plan.stored.mission)
          enqueue((args) => perform(args, announce({ type: 'branch.moved', ...ofPlan, head: event.head })));
      }),
      tellQueue: (args, type: 'queue.integrate' | 'queue.resume' | 'queue.halt') =>
        perform(args, plan.stored.git ? toQueue(plan, { type }) : []),
      update: (args) => {
        assertEvent(args.event, 'run.update');
        perform(args, say.show(plan, 'running'), toQueue(plan, { type: 'queue.update', commit: args.event.commit }));
      },
      noteIntegration: enqueueActions(({ event, enqueue }) => {
        assertEvent(event, 'queue.integrated');
        const { evidence, blob, failure } = event;
        enqueue.assign({ failure: event.repair ? undefined : failure });
        if (!plan.stored.mission)
          enqueue((args) =>
            perform(args, announce({ type: 'run.checked', ...ofPlan, on: 'head', passed: !failure, evidence, blob })),
          );
      }),
      reopen: enqueueActions(({ context, event, enqueue }) => {
        assertEvent(event, ['queue.integrated', 'queue.updated']);
        const repairs = event.type === 'queue.updated' ? event.repairs : event.repair ? [event.repair] : [];
        enqueue.assign({
          standings: repairs.reduce((marks, { index }) => withStanding(marks, index, 'open'), context.standings),
        });
        enqueue((args) => perform(args, say.reopen(plan, repairs)));
      }),
    },
  }).createMachine({
    id: 'run',
    context: newRun(plan),
    initial: 'new',
    on: { report: { actions: 'noteReport' }, 'queue.moved': { actions: 'noteHead' } },
    states: {
      new: {
        exit: 'introduce',
        on: { 'run.start': [{ guard: 'isUnapproved', target: 'proposed' }, { target: 'active' }] },
      },
      proposed: {
        entry: { type: 'show', params: { state: 'waiting', waitsFor: 'approval', reason: 'Its plan needs approval.' } },
        exit: { type: 'show', params: { state: 'running' } },
        on: {
          'run.approve': 'active',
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
            entry: {
              type: 'show',
              params: ({ context }) => ({ state: 'waiting', waitsFor: 'baseline', reason: redReason(context) }),
            },
            exit: { type: 'show', params: { state: 'running' } },
            on: {
              'baseline.decided': [
                { guard: 'changesCheck', target: 'preparing', actions: 'decideBaseline' },
                { target: 'working', actions: ['decideBaseline', 'issue'] },
              ],
              'run.resume': {},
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
            entry: 'update',
            on: { 'queue.updated': { target: 'working', actions: 'reopen' }, 'run.cancel': {} },
          },
        },
      },
      accepted: { entry: { type: 'end', params: 'accepted' }, on: { 'run.update': 'active.updating' } },
      failed: {
        entry: { type: 'end', params: 'failed' },
        on: {
          report: { guard: 'reopens', target: 'active', actions: ['noteReport', 'takeUpAgain'] },
          'run.resume': { target: 'active', actions: 'takeUpAgain' },
          'run.update': { target: 'active.updating', actions: 'takeUpAgain' },
        },
      },
      cancelled: {
        entry: { type: 'end', params: 'cancelled' },
        on: {
          report: { guard: 'reopens', target: 'active', actions: ['noteReport', 'takeUpAgain'] },
          'run.resume': { target: 'active', actions: 'takeUpAgain' },
        },
      },
    },
  });
}

function redReason({ red }: Run): string {
  const names = red.map((check) =>
    'command' in check ? `\`${check.command}\`` : 'path' in check ? check.path : check.kind,
  );
  return `The project's checks fail before any work is done: ${names.join(', ')}.`;
}
