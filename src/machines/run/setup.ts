import { assertEvent, assign, enqueueActions, setup } from 'xstate';
import { cancelJob, perform, startJob } from '../../actors/effects.js';
import { announce, type Hold, type RunState } from '../events.js';
import type { Plan } from '../plan.js';
import { type RunMail, toQueue } from '../protocol.js';
import { isFor, refuse, waitIdOf } from '../steering/waits.js';
import {
  afterDecision,
  doomed,
  opened,
  type PrepareOrder,
  queueStandards,
  type Run,
  someTaskIs,
  tasksThatAre,
  withStanding,
} from './context.js';
import * as say from './effects.js';

/** What the guards and actions in a run's chart mean. The inferred result is what types that chart. */
export function runSetup(plan: Plan) {
  const ofPlan = { run: plan.run, plan: plan.id };
  const jobName = ({ preparations }: Run): string => `prepare-${preparations}`;
  const waitId = ({ preparations }: Run): string => waitIdOf(plan.id, 'run', preparations);

  return setup({
    types: {} as { context: Run; events: RunMail },
    delays: { overdue: plan.settings.missionTimeoutMs },
    guards: {
      hasNoRepository: () => plan.stored.git === null,
      isThisJob: ({ context, event }) => 'job' in event && event.job === jobName(context),
      isRed: ({ context }) => context.red.length > 0,
      isThisWait: ({ context, event }) => isFor(event, waitId(context)),
      changesCheck: ({ context, event }) =>
        event.type === 'baseline.decided' &&
        isFor(event, waitId(context)) &&
        (event.command ?? event.junit) !== undefined,
      isSettled: ({ context }) => !someTaskIs(context, 'open'),
      hasUntried: ({ context }) => !context.ending && Boolean(context.untried?.length),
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
      wasNotMerged: ({ event }) => event.type === 'queue.updated' && event.failure !== undefined,
      namesRepair: ({ event }) => event.type === 'queue.integrated' && event.repair !== undefined,
    },
    actions: {
      introduce: (args) => perform(args, say.introduce(plan)),
      show: (args, { state, ...hold }: { state: RunState; waitsFor?: Hold; reason?: string }) =>
        perform(args, say.show(plan, state, hold)),
      ask: (args, hold: { waitsFor: Hold; reason: string }) =>
        perform(args, say.show(plan, 'waiting', { ...hold, waitId: waitId(args.context) })),
      refuse: (args) => perform(args, refuse(args.event)),
      end: (args, state: 'accepted' | 'failed' | 'cancelled') =>
        perform(args, say.end(plan, args.context, state), say.dismiss(plan)),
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
        const { red, why, baseline, evidence } = event;
        enqueue.assign({ red, why, standards: { ...context.standards, baseline } });
        if (evidence.length > 0)
          enqueue((args) =>
            perform(args, announce({ type: 'run.checked', ...ofPlan, on: 'base', passed: red.length === 0, evidence })),
          );
      }),
      decideBaseline: assign(({ context, event }) =>
        event.type === 'baseline.decided' ? { standards: afterDecision(context, event), red: [], why: undefined } : {},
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
        const failure = { reason: `Its leaf ${event.task} failed: ${event.reason}`, evidence: [] };
        const untried = context.untried?.filter((index) => index !== event.index);
        const isLeafDone = plan.stored.mission && event.state === 'accepted';
        const heard = isLeafDone
          ? Math.min(event.heard ?? 0, context.heard ?? Number.POSITIVE_INFINITY)
          : context.heard;
        const writers = event.writers ? [...new Set([...(context.writers ?? []), ...event.writers])] : context.writers;
        return { standings, untried, heard, writers, ...(isFirstFailure && { failure }) };
      }),
      passOnSteer: (args) => {
        assertEvent(args.event, 'run.steer');
        const steer = { ...args.event.steer, toMission: true };
        perform(args, say.tellEach(plan, tasksThatAre(args.context, 'open'), { type: 'steer', steer }));
      },
      nextClock: assign({ clocks: ({ context }) => (context.clocks ?? 0) + 1 }),
      startClock: (args) => perform(args, say.startClock(plan, args.context)),
      stopClock: (args) => perform(args, say.stopClock(plan, args.context)),
      noteOutOfTime: assign({ ending: { as: 'failed', reason: "The map's time limit was reached." } }),
      stopItems: (args) => perform(args, say.stopItems(plan, args.context)),
      recordOverdue: (args) => perform(args, say.recordOverdue(plan, args.context)),
      beginEnding: assign(({ event }) => {
        assertEvent(event, ['report', 'run.cancel', 'run.reject', 'job.failed']);
        if (event.type === 'report')
          return { ending: { as: 'failed', reason: `${event.task} failed, and its on_failure is abort.` } };
        return {
          ending:
            event.type === 'run.cancel' || event.type === 'run.reject'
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
        enqueue.assign({ ending: undefined, failure: undefined, untried: undefined, ...opened(context, stopped) });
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
      update: enqueueActions(({ event, enqueue }) => {
        assertEvent(event, 'run.update');
        const update = { commit: event.commit, shared: event.shared };
        enqueue.assign({ update });
        enqueue((args) => perform(args, say.show(plan, 'running'), toQueue(plan, { type: 'queue.update', ...update })));
      }),
      noteUnmerged: assign(({ event }) => (event.type === 'queue.updated' ? { failure: event.failure } : {})),
      noteUntried: assign({
        untried: ({ context }) => tasksThatAre(context, 'failed').filter((index) => !plan.task(index).sideEffect),
      }),
      retryUntried: enqueueActions(({ context, enqueue }) => {
        const { untried = [] } = context;
        enqueue.assign({ untried: undefined, ...opened(context, untried) });
        enqueue((args) => perform(args, say.tellEach(plan, untried, { type: 'retry' })));
      }),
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
        const indexes = repairs.map(({ index }) => index);
        enqueue.assign(opened(context, indexes));
        enqueue((args) => perform(args, say.reopen(plan, context, repairs)));
      }),
    },
  });
}
