import { assertEvent, assign, enqueueActions, setup } from 'xstate';
import { cancelJob, type Effect, perform, startJob } from '../../actors/effects.js';
import { shortHash } from '../../common/caps.js';
import type { Plan } from '../plan.js';
import { type Offer, type QueueMail, toAssignment, toDispatcher } from '../protocol.js';
import type { Unlanded } from '../step.js';
import { isLastBatch, LARGEST_BATCH, type Queue, type QueueOrder, type queueOrders } from './context.js';
import { grounded, nextBatch, returnsOf } from './groups.js';
import { chooseBatch, completesRun, mayLand, withChecked, withoutOffers } from './reviews.js';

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
  const mayLandChecked = (queue: Queue): boolean => queue.checked !== undefined && mayLand(queue, queue.checked);

  return setup({
    types: {} as { context: Queue; events: QueueMail },
    guards: {
      hasOffers: ({ context }) => chooseBatch(plan, context).length > 0,
      mayLandChecked: ({ context }) => mayLandChecked(context),
      isOvertaken: ({ context }) => !context.isStopped && mayLandChecked(context),
      completesRun: ({ context, event }) => event.type === 'change.offered' && completesRun(plan, context, event),
      wantsUpdate: ({ context }) => context.wantsUpdate !== undefined,
      wantsIntegration: ({ context }) => context.wantsIntegration,
      isCleared: ({ context }) => context.wantsIntegration && context.cleared !== undefined,
      isVoid: ({ context: { batch, ready, isStopped } }) =>
        isStopped === true ||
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
        const { type: _type, task: _task, ...offer } = event;
        return { ready: [...context.ready, offer] };
      }),
      noteReview: assign(({ context, event }) => {
        assertEvent(event, 'change.reviewed');
        const isIt = ({ index, id }: Offer): boolean => index === event.index && id === event.id;
        return { ready: context.ready.map((offer) => (isIt(offer) ? { ...offer, review: undefined } : offer)) };
      }),
      noteGrounded: assign(({ context, event }) => {
        assertEvent(event, 'change.grounded');
        const isIt = ({ index, id }: Offer): boolean => index === event.index && id === event.id;
        const hasLanded = ({ index }: Unlanded): boolean => index === event.dependency;
        return { ready: context.ready.map((offer) => (isIt(offer) ? grounded(offer, hasLanded) : offer)) };
      }),
      withdraw: enqueueActions(({ context, event, enqueue }) => {
        assertEvent(event, 'change.recalled');
        const isIt = ({ index }: { index: number }): boolean => index === event.index;
        const offer = context.ready.find(isIt);
        if (!offer || context.landing?.landed.some(isIt)) return;
        enqueue.assign(withoutOffers(context, [event.index]));
        if (offer.review) return;
        enqueue((args) => perform(args, toAssignment(plan.assignment(event.index), { type: 'change.withdrawn' })));
      }),
      nextJob: assign({ jobs: ({ context }) => context.jobs + 1, ended: undefined, isStopped: undefined }),
      stopJob: enqueueActions(({ context, enqueue }) => {
        enqueue.assign({ isStopped: true });
        enqueue((args) => perform(args, cancelJob(plan.run, jobName(context))));
      }),
      takeBatch: assign({
        batch: ({ context }) => chooseBatch(plan, context),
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
        const indexes = returns.map(({ index }) => index);
        enqueue.assign({ ...withoutOffers(context, indexes), batchSize: LARGEST_BATCH });
        const tell = returns.map(({ index, failure }) => {
          const id = context.batch.find((offer) => offer.index === index)?.id;
          return toAssignment(plan.assignment(index), { type: 'change.returned', failure, id });
        });
        enqueue((args) => perform(args, tell));
      }),
      keepChecked: assign(({ context, event }) =>
        event.type === 'merge.done' ? { ...withChecked(context, event), batchSize: LARGEST_BATCH } : {},
      ),
      takeChecked: assign(({ context }) => ({ landing: context.checked, checked: undefined })),
      land: enqueueActions(({ context: { landing, ready, accepted }, enqueue }) => {
        if (!landing) return;
        const { head, landed, shared, integration: cleared } = landing;
        const indexes = landed.map(({ index }) => index);
        const gone = ready.filter(({ index }) => indexes.includes(index));
        const hasLanded = ({ index, commit }: Unlanded): boolean =>
          gone.some((offer) => offer.index === index && offer.commit === commit);
        enqueue.assign({
          head,
          landing: undefined,
          batchSize: LARGEST_BATCH,
          ready: ready.flatMap((offer) => (gone.includes(offer) ? [] : grounded(offer, hasLanded))),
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
          checked: undefined,
          updateFailure: undefined,
        });
        enqueue((args) => perform(args, toDispatcher(plan, { type: 'queue.updated', repairs: event.repairs })));
      }),
    },
  });
}
