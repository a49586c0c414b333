import { assertEvent, assign, enqueueActions, setup } from 'xstate';
import { cancelJob, type Effect, perform, startJob } from '../../actors/effects.js';
import { shortHash } from '../../common/caps.js';
import type { Plan } from '../plan.js';
import { type Offer, type QueueMail, toAssignment, toDispatcher } from '../protocol.js';
import { isLastBatch, LARGEST_BATCH, type Queue, type QueueOrder, type queueOrders } from './context.js';
import { nextBatch, returnsOf, unitsOf } from './groups.js';

/** What the guards and actions in the queue's chart mean. The inferred result is what types that chart. */
export function queueSetup(plan: Plan) {
  const jobName = ({ jobs }: Queue): string => `queue-${jobs}`;
  const order = <Type extends keyof typeof queueOrders>(
    queue: Queue,
    type: Type,
    input: Omit<QueueOrder<Type>, 'plan'>,
  ): Effect => startJob({ name: jobName(queue), type, scope: plan.run, input: { plan: plan.id, ...input } });
  const firstUnit = ({ accepted, batch }: Queue): Offer[] => nextBatch(plan, accepted, batch, 1);
  const isUnchecked = ({ head, published }: Queue): boolean => head !== published;

  return setup({
    types: {} as { context: Queue; events: QueueMail },
    guards: {
      hasOffers: ({ context }) => !unitsOf(plan, context.accepted, context.ready).next().done,
      wantsUpdate: ({ context }) => context.wantsUpdate !== undefined,
      wantsIntegration: ({ context }) => context.wantsIntegration,
      isCleared: ({ context }) => context.wantsIntegration && context.cleared !== undefined,
      batchWasRecalled: ({ context: { batch, ready } }) =>
        batch.some((tried) => !ready.some(({ index, commit }) => index === tried.index && commit === tried.commit)),
      isInBatch: ({ context, event }) => 'index' in event && context.batch.some(({ index }) => index === event.index),
      passed: ({ event }) => event.type !== 'job.failed' && !('failure' in event && event.failure),
      triedSeveral: ({ context, event }) =>
        (event.type === 'merge.done' ? event.tried : context.batch.length) > firstUnit(context).length,
      isUnchecked: ({ context }) => isUnchecked(context),
      moved: ({ event }) => event.type === 'publish.done' && event.refusal === undefined,
    },
    actions: {
      open: assign(({ event }) => (event.type === 'queue.open' ? { standards: event.standards } : {})),
      takeOffer: assign(({ context, event }) => {
        assertEvent(event, 'change.offered');
        const { index, commit } = event;
        return { ready: [...context.ready, { index, commit }] };
      }),
      withdraw: enqueueActions(({ context: { ready, landing }, event, enqueue }) => {
        assertEvent(event, 'change.recalled');
        const isIt = ({ index }: { index: number }): boolean => index === event.index;
        if (!ready.some(isIt) || landing?.landed.some(isIt)) return;
        enqueue.assign({ ready: ready.filter((offer) => !isIt(offer)) });
        enqueue((args) => perform(args, toAssignment(plan.assignment(event.index), { type: 'change.withdrawn' })));
      }),
      nextJob: assign({ jobs: ({ context }) => context.jobs + 1, ended: undefined }),
      stopJob: (args) => perform(args, cancelJob(plan.run, jobName(args.context))),
      takeBatch: assign({
        batch: ({ context }) => nextBatch(plan, context.accepted, context.ready, context.batchSize),
      }),
      merge: (args) => {
        const { context } = args;
        // Until every conflict with the user's branch is mended the project's checks cannot pass; integration runs them.
        const standards = isUnchecked(context) ? { checks: [], deferred: [] } : context.standards;
        const { head, batch: offers, accepted, upstream } = context;
        const isLast = !isUnchecked(context) && isLastBatch(plan, context);
        perform(args, order(context, 'merge', { head, offers, accepted, standards, upstream, isLast }));
      },
      halveBatch: assign(({ context, event }) => ({
        batchSize: Math.ceil((event.type === 'merge.done' ? event.tried : context.batch.length) / 2),
      })),
      returnFirst: enqueueActions(({ context, event, enqueue }) => {
        assertEvent(event, ['merge.done', 'job.failed']);
        const failure =
          event.type === 'job.failed' ? { reason: event.message, evidence: [], unjudged: true } : event.failure;
        if (!failure) return;
        // The offers of a group's other tasks stay, and wait for these to come again.
        const returns = returnsOf(firstUnit(context), failure, event.type === 'merge.done' ? event.blamed : undefined);
        const ready = context.ready.filter((offer) => !returns.some(({ index }) => index === offer.index));
        enqueue.assign({ ready, batchSize: LARGEST_BATCH });
        const tell = returns.map(({ index, failure }) =>
          toAssignment(plan.assignment(index), { type: 'change.returned', failure }),
        );
        enqueue((args) => perform(args, tell));
      }),
      decideLanding: assign(({ event }) => (event.type === 'merge.done' ? { landing: event } : {})),
      land: enqueueActions(({ context: { landing, ready, accepted }, enqueue }) => {
        if (!landing) return;
        const { head, landed, shared, integration: cleared } = landing;
        const indexes = landed.map(({ index }) => index);
        enqueue.assign({
          head,
          landing: undefined,
          batchSize: LARGEST_BATCH,
          ready: ready.filter(({ index }) => !indexes.includes(index)),
          accepted: [...new Set([...accepted, ...indexes])],
          cleared,
        });
        const tell = landed.map(({ index, commit, evidence }) =>
          toAssignment(plan.assignment(index), { type: 'change.landed', commit, evidence: [...evidence, ...shared] }),
        );
        enqueue((args) => perform(args, tell));
      }),
      publish: (args) => {
        const { landing, head, published } = args.context;
        perform(args, order(args.context, 'publish', { head: landing?.head ?? head, from: published }));
      },
      notePublished: enqueueActions(({ context, enqueue }) => {
        const head = context.landing?.head ?? context.head;
        enqueue.assign({ published: head });
        enqueue((args) => perform(args, toDispatcher(plan, { type: 'queue.moved', head })));
      }),
      reportStuck: (args) => {
        assertEvent(args.event, ['publish.done', 'job.failed']);
        const reason = args.event.type === 'job.failed' ? args.event.message : (args.event.refusal ?? '');
        perform(args, toDispatcher(plan, { type: 'queue.stuck', reason }));
      },
      undecide: assign(({ context }) => ({
        landing: undefined,
        integration: undefined,
        wantsIntegration: context.wantsIntegration || context.integration !== undefined,
      })),
      integrate: (args) => {
        const { head, standards, upstream } = args.context;
        perform(args, order(args.context, 'integrate', { head, standards, upstream }));
      },
      takeCleared: assign(({ context }) => ({
        integration: context.cleared,
        cleared: undefined,
        wantsIntegration: false,
      })),
      noteIntegration: assign(({ event }) => {
        assertEvent(event, ['integrate.done', 'job.failed']);
        if (event.type === 'job.failed')
          return { integration: { evidence: [], failure: { reason: event.message, evidence: [] } } };
        const { evidence, blob, failure, repair } = event;
        return { integration: { evidence, blob, failure, repair } };
      }),
      reportIntegration: enqueueActions(({ context: { integration }, enqueue }) => {
        if (!integration) return;
        enqueue.assign({ integration: undefined });
        enqueue((args) => perform(args, toDispatcher(plan, { type: 'queue.integrated', ...integration })));
      }),
      update: (args) => {
        const { head, wantsUpdate: commit = '', shared } = args.context;
        perform(args, order(args.context, 'update', { head, commit, shared }));
      },
      dropUpdate: enqueueActions(({ context: { shared, wantsUpdate = '' }, event, enqueue }) => {
        assertEvent(event, 'job.failed');
        enqueue.assign({ updateFailure: event.message });
        // Nobody waits for such a merge, so only the run's own state can say that it was not made.
        const failure = shared && {
          reason: `${shortHash(wantsUpdate)} could not be merged. ${event.message}`,
          evidence: [],
        };
        enqueue((args) => perform(args, toDispatcher(plan, { type: 'queue.updated', repairs: [], failure })));
      }),
      takeUpdate: enqueueActions(({ context, event, enqueue }) => {
        assertEvent(event, 'update.done');
        enqueue.assign({
          head: event.head,
          upstream: event.upstream ?? context.wantsUpdate,
          cleared: undefined,
          updateFailure: undefined,
        });
        enqueue((args) => perform(args, toDispatcher(plan, { type: 'queue.updated', repairs: event.repairs })));
      }),
    },
  });
}
