import { assertEvent, assign, enqueueActions, setup } from 'xstate';
import { perform } from '../../actors/effects.js';
import { noUsage } from '../../common/usage.js';
import { afterSpending, isExhausted, shortfall } from '../budget.js';
import { ASK_AGAIN_MS } from '../limits/protocol.js';
import type { Plan } from '../plan.js';
import { afterHeld, afterResumed, standingOf } from '../rota.js';
import { isFor, refuse } from '../steering/waits.js';
import { accountOf, type Goal } from './context.js';
import * as say from './effects.js';
import { afterCall, askWhenBack, beforeCall } from './planner.js';
import { type DraftReport, type GoalMail, MOST_TRIES } from './protocol.js';

/** What the guards and actions in a goal's chart mean. The inferred result is what types that chart. */
export function goalSetup(plan: Plan) {
  const lack = (goal: Goal): string | undefined => shortfall(accountOf(plan, goal), plan.settings.reserveTokens);

  return setup({
    types: {} as { context: Goal; events: GoalMail },
    delays: { pause: ASK_AGAIN_MS },
    guards: {
      hasProposal: ({ event }) => event.type === 'goal.start' && event.proposal !== undefined,
      isCovered: ({ context }) => lack(context) === undefined,
      isThisCall: ({ context, event }) => 'job' in event && event.job === say.draftName(context),
      isThisWait: ({ context, event }) => isFor(event, say.waitId(plan, context)),
      isCancelled: ({ context }) => context.cancelled !== undefined,
      outcomeIs: ({ context }, outcome: DraftReport['outcome']) => context.report?.outcome === outcome,
      needsPerson: ({ context, event }) => event.type === 'limits.held' && standingOf(context.rota, event).needsPerson,
      mayTryAgain: ({ context }) => context.report?.outcome === 'faulty' && context.faults < MOST_TRIES,
      hasYes: ({ context }) => context.yes,
    },
    actions: {
      introduce: (args) => perform(args, say.introduce(plan)),
      show: (args, standing: say.Shown) => perform(args, say.show(plan, args.context, standing)),
      refuse: (args) => perform(args, refuse(args.event)),
      askForBudget: (args) =>
        perform(
          args,
          say.show(plan, args.context, { state: 'waiting', waitsFor: 'budget', reason: lack(args.context) }),
        ),
      noteWishes: assign(({ context, event }) => ({
        yes: context.yes || ('yes' in event && event.yes === true),
        ...(event.type === 'goal.start' && { proposal: event.proposal }),
        ...(event.type === 'goal.resume' && {
          rota: undefined,
          budget: { ...context.budget, ...event.budget },
          concurrency: event.concurrency ?? context.concurrency,
        }),
      })),
      nextCall: enqueueActions(({ context, enqueue }) => {
        const { standIn, effects } = beforeCall(plan, context);
        enqueue.assign({ standIn, calls: context.calls + 1 });
        enqueue((args) => perform(args, effects));
      }),
      startDraft: (args) => perform(args, say.startDraft(plan, args.context)),
      stopDraft: (args) => perform(args, say.stopDraft(plan, args.context)),
      countUsage: (args) => {
        const { context, event } = args;
        assertEvent(event, ['draft.spending', 'draft.done']);
        const mustStop =
          event.type === 'draft.spending' && isExhausted({ ...accountOf(plan, context), underWay: [event.usage] });
        perform(args, say.showUsage(plan, context, event.usage), mustStop ? say.stopDraft(plan, context) : []);
      },
      takeReport: assign(({ context, event }) => {
        assertEvent(event, ['draft.done', 'job.failed']);
        const called: DraftReport =
          event.type === 'draft.done' ? event : { outcome: 'hopeless', reason: event.message, usage: noUsage };
        const { usage, proposal, fault, edits } = called;
        return {
          proposal: proposal ?? context.proposal,
          edits: proposal ? edits : (edits ?? context.edits),
          fault: fault ?? context.fault,
          faults: context.faults + (fault ? 1 : 0),
          ...afterSpending(context, usage),
          ...afterCall(plan, context, called),
        };
      }),
      askWhyPaused: (args) => perform(args, askWhenBack(plan, args.context)),
      notePause: assign(({ context: { rota }, event }) => {
        assertEvent(event, ['limits.held', 'provider.resumed']);
        return { rota: event.type === 'limits.held' ? afterHeld(rota, event) : afterResumed(rota, event.agent) };
      }),
      showPause: (args) => {
        const { context, event } = args;
        assertEvent(event, 'limits.held');
        const { reason } = standingOf(context.rota, event);
        perform(args, say.show(plan, context, { state: 'planning', waitsFor: event.waitsFor, reason }));
      },
      failByPause: assign(({ context, event }) => {
        assertEvent(event, 'limits.held');
        return { report: { outcome: 'paused' as const, reason: standingOf(context.rota, event).reason } };
      }),
      failByJob: assign(({ event }) => {
        assertEvent(event, 'job.failed');
        return { report: { outcome: 'hopeless' as const, reason: event.message } };
      }),
      noteAnswer: assign(({ context, event }) => {
        assertEvent(event, 'goal.answer');
        return { answers: [...context.answers, { question: context.report?.reason ?? '', answer: event.text }] };
      }),
      noteRequest: assign(({ context, event }) => {
        assertEvent(event, 'goal.answer');
        const attachments = event.attachments?.length
          ? [...(context.attachments ?? []), ...event.attachments]
          : context.attachments;
        return { requests: [...context.requests, event.text], attachments };
      }),
      beginAfresh: assign({ faults: 0, fault: undefined, cancelled: undefined }),
      noteCancel: assign(({ event }) => ('reason' in event ? { cancelled: event.reason } : {})),
      launch: (args) => perform(args, say.launch(plan, args.context)),
      cancelLaunched: (args) => perform(args, say.cancelLaunched(plan, args.context)),
    },
  });
}
