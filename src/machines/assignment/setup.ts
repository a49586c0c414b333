import { assertEvent, assign, enqueueActions, setup } from 'xstate';
import { mail, perform } from '../../actors/effects.js';
import { addressOf } from '../../bus/subjects.js';
import { manualChecksOf } from '../../contract/model.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { Fate, Hold, TaskState } from '../events.js';
import { withUnusable } from '../fallback.js';
import { type Plan, parts } from '../plan.js';
import { type AssignmentMail, type RunMail, toAdmission, toAssignment, toQueue } from '../protocol.js';
import { refuse } from '../steering/waits.js';
import { FINAL_REJECTION, tooLate } from '../steering/words.js';
import { type Steer, type StepOrder, type StepReport, stepReport, USER } from '../step.js';
import {
  type Assignment,
  afresh,
  afterFailure,
  afterReturn,
  afterRound,
  type Move,
  nextAgent,
  nextStage,
  takenIn,
  whyHeldBack,
} from './context.js';
import * as say from './effects.js';
import {
  afterLanded,
  afterVerified,
  afterWithdrawn,
  hasFooting,
  isEarly,
  onNewFooting,
  whyDoubted,
  whyUnfounded,
} from './footing.js';
import { afterWordOfPartner, isJoined, tellPartners } from './group.js';
import { assignmentGuards } from './guards.js';
import { afterLoanRuling, dropDispute, recordLoan, rulingIn } from './loans.js';
import { offerForReview, offerToLand, retract, tellGrounded, withReview } from './offer.js';
import { afterCall, afterGrant, withWriters } from './stand-ins.js';
import {
  afterHandback,
  backToWork,
  failuresAfterReason,
  isOutdated,
  isRejectionFinal,
  passToStep,
  showSteer,
  unheard,
  whyRefused,
} from './steers.js';

interface Enqueue {
  (action: (args: { system: object }) => void): void;
  assign(changes: Partial<Assignment>): void;
}

function make(enqueue: Enqueue, { changes, effects }: Move): void {
  enqueue.assign(changes);
  enqueue((args) => perform(args, effects));
}

const MOST_INQUIRIES = 20;
/** The outcomes after which the same step is taken again. */
export const CUT_SHORT: StepReport['outcome'][] = ['paused', 'stopped', 'overtaken'];

/** What the actions in an assignment's chart do, and its guards with them. The inferred result is what types that chart. */
export function assignmentSetup(plan: Plan) {
  const taskOf = ({ index }: Assignment): Plan['tasks'][number] => plan.task(index);
  const verdicts = (context: Assignment, who: string, when: string, problem?: string): Evidence[] => {
    const tree = context.evidence[0]?.tree ?? null;
    return manualChecksOf(plan.task(context.index)).map((text) => ({
      kind: 'manual',
      text,
      who,
      when,
      tree,
      passed: !problem,
      problem,
    }));
  };
  const toLeaves = (context: Assignment, event: RunMail): ReturnType<typeof mail> =>
    mail(parts.run(context.leaves ?? '', addressOf(taskOf(context).owner)), event);
  const relay = (context: Assignment, steers: readonly Steer[]): ReturnType<typeof mail>[] =>
    steers.map((steer) => toLeaves(context, { type: 'run.steer', steer }));

  return setup({
    types: {} as { context: Assignment; input: { index: number }; events: AssignmentMail },
    guards: assignmentGuards(plan),
    actions: {
      show: (args, { state, ...hold }: { state: TaskState; waitsFor?: Hold; reason?: string }) =>
        perform(args, say.show(plan, args.context, state, hold)),
      // Unless told otherwise, a reader takes it that a pending task waits for its dependencies to land.
      showPending: (args) => {
        const isDue = isEarly(args.context) && hasFooting(args.context);
        perform(args, say.show(plan, args.context, 'pending', isDue ? { waitsFor: 'slot' } : {}));
      },
      showLanding: (args) => {
        const waitsFor = isEarly(args.context) ? 'dependencies' : 'merge';
        perform(args, say.show(plan, args.context, 'verified', { waitsFor }));
      },
      showDoubt: (args) => {
        const reason = whyDoubted(args.context);
        perform(args, say.show(plan, args.context, 'pending', { waitsFor: 'dependencies', reason }));
      },
      showUnfounded: (args) =>
        perform(args, say.show(plan, args.context, 'pending', { reason: whyUnfounded(plan, args.context) })),
      askForApproval: (args) => {
        const reason = [
          ...manualChecksOf(plan.task(args.context.index)),
          ...(isRejectionFinal(plan, args.context) ? [FINAL_REJECTION] : []),
        ].join(' ');
        perform(args, say.show(plan, args.context, 'waiting', { waitsFor: 'approval', reason }));
      },
      askBeforeRepeat: (args, reason: string) =>
        perform(args, say.show(plan, args.context, 'waiting', { waitsFor: 'repeat', reason })),
      refuse: (args) => perform(args, refuse(args.event)),
      noteSteer: enqueueActions(({ context, event, enqueue }, fate: Fate) => {
        assertEvent(event, 'steer');
        enqueue.assign({ steers: [...(context.steers ?? []), event.steer] });
        enqueue((args) => perform(args, showSteer(plan, context, event.steer, fate)));
      }),
      refuseSteer: (args) => {
        const { context, event } = args;
        assertEvent(event, 'steer');
        perform(args, showSteer(plan, context, event.steer, 'refused', whyRefused(plan, context, event.steer)));
      },
      missSteer: (args, state: TaskState) => {
        const { context, event } = args;
        assertEvent(event, 'steer');
        perform(args, showSteer(plan, context, event.steer, 'late', tooLate(taskOf(context).id, state)));
      },
      dropUnheard: enqueueActions(({ context, enqueue }) => {
        const reason = tooLate(taskOf(context).id, 'accepted');
        enqueue.assign({ steers: context.steers?.slice(0, context.heard ?? 0), holder: undefined });
        enqueue((args) =>
          perform(
            args,
            unheard(context).map((steer) => showSteer(plan, context, steer, 'late', reason)),
          ),
        );
      }),
      showRework: (args) =>
        perform(
          args,
          unheard(args.context).map((steer) => showSteer(plan, args.context, steer, 'rework')),
        ),
      passToStep: (args) => perform(args, passToStep(plan, args.context)),
      passToLeaves: (args) => perform(args, relay(args.context, args.context.steers?.slice(-1) ?? [])),
      noteHeard: enqueueActions(({ context, event, enqueue }) => {
        assertEvent(event, 'leaf.heard');
        const { steers = [], heard = 0 } = context;
        const news = steers.slice(heard, event.heard).map((steer) => showSteer(plan, context, steer, event.fate));
        enqueue.assign({ heard: Math.max(heard, event.heard) });
        enqueue((args) => perform(args, news));
      }),
      noteLeavesHeard: assign(({ context: { heard = 0 }, event }) =>
        event.type === 'leaves.ended' && event.heard ? { heard: Math.max(heard, event.heard) } : {},
      ),
      noteOrdered: assign(({ context }) => (context.skipWork ? {} : { heard: context.steers?.length })),
      noteProduced: assign({ produced: ({ context }) => context.launch }),
      backToWork: assign(({ context }) => backToWork(context)),
      catchUp: assign(({ context }) => (isOutdated(context) ? backToWork(context) : {})),
      spareRung: assign(({ context }) => ({ failures: context.failures - 1, resuming: true })),
      returnWithReason: enqueueActions(({ context, event, enqueue }) => {
        assertEvent(event, 'reject');
        const steer = { id: say.waitId(plan, context), from: USER, text: event.reason ?? '', rejection: true };
        // `failByPerson` has counted it.
        const failures = failuresAfterReason(plan, { ...context, failures: context.failures - 1 });
        enqueue.assign({ steers: [...(context.steers ?? []), steer], failures });
        enqueue((args) => perform(args, showSteer(plan, context, steer, 'rework')));
      }),
      noteHolder: assign(({ event }) => (event.type === 'takeover' ? { holder: event.holder } : {})),
      waitForHandback: (args) => {
        const { context } = args;
        const reason = `${context.holder?.who} has it until \`troupe handback\`, in ${context.holder?.folder}`;
        perform(
          args,
          say.holdLock(plan, context),
          say.show(plan, context, 'waiting', { waitsFor: 'handback', reason }),
        );
      },
      takeBack: enqueueActions(({ context, event, enqueue }) => {
        assertEvent(event, 'handback');
        const { note } = event;
        enqueue.assign(afterHandback(plan, context, event));
        if (note) enqueue((args) => perform(args, showSteer(plan, context, note, 'kept')));
      }),
      noteAsked: assign({ mustAsk: false }),
      noteMission: assign({ hasMission: true }),
      noteDependency: assign(({ context, event }) => {
        const { awaited, broken } = context;
        assertEvent(event, ['receipt', 'dependency.failed', 'dependency.resumed']);
        const others = (indexes: number[]): number[] => indexes.filter((index) => index !== event.index);
        if (event.type === 'receipt') return { awaited: others(awaited), broken: others(broken) };
        if (taskOf(context).errand?.gathers)
          return { awaited: event.type === 'dependency.failed' ? others(awaited) : [...others(awaited), event.index] };
        const isBroken = event.type === 'dependency.failed' && awaited.includes(event.index);
        return { broken: isBroken ? [...others(broken), event.index] : others(broken) };
      }),
      noteVerified: assign(({ context, event }) => {
        assertEvent(event, 'dependency.verified');
        return afterVerified(context, event);
      }),
      noteWithdrawn: assign(({ context, event }) => {
        assertEvent(event, 'dependency.withdrawn');
        return afterWithdrawn(context, event.index);
      }),
      noteGrounded: enqueueActions(({ context, event, enqueue }) => {
        assertEvent(event, 'receipt');
        make(enqueue, {
          changes: afterLanded(context, event.index),
          effects: tellGrounded(plan, context, event.index),
        });
      }),
      takeNewFooting: assign(({ context }) => onNewFooting(context)),
      leaveAdmission: (args) => perform(args, say.leaveAdmission(plan, args.context)),
      notePartner: assign(({ context, event }) => {
        assertEvent(event, ['partner.failed', 'partner.resumed']);
        return afterWordOfPartner(context, event);
      }),
      remindPartner: (args) => {
        assertEvent(args.event, 'partner.resumed');
        perform(args, tellPartners(plan, args.context, 'partner.failed', args.event.index));
      },
      noteReady: assign({ ready: ({ context }) => context.work?.commit }),
      ruleOnLoan: enqueueActions(({ context, event, enqueue }) => {
        assertEvent(event, ['approve', 'reject', 'answer']);
        const ruling = rulingIn(event);
        enqueue.assign(afterLoanRuling(context, ruling));
        enqueue((args) => perform(args, recordLoan(plan, context, ruling)));
      }),
      dropDispute: (args) => perform(args, dropDispute(args.context)),
      inquire: (args) => {
        const inquiry = { type: 'inquiry', ...say.named(plan, args.context) } as const;
        perform(
          args,
          args.context.awaited.slice(0, MOST_INQUIRIES).map((index) => toAssignment(plan.assignment(index), inquiry)),
        );
      },
      answerInquiry: (args) => {
        const { context, event, self } = args;
        assertEvent(event, 'inquiry');
        const state = JSON.stringify(self.getSnapshot().value).replace(/[{}"]/g, '');
        perform(
          args,
          toAssignment(plan.assignment(event.index), { type: 'inquiry.answer', ...say.named(plan, context), state }),
        );
      },
      nextLaunch: assign(({ context }) => ({
        launch: context.launch + 1,
        report: undefined,
        ready: undefined,
        ...nextStage(plan, context),
      })),
      askForSlot: (args) => perform(args, say.askForSlot(plan, args.context)),
      takeGrant: enqueueActions(({ context, event, enqueue }) => {
        assertEvent(event, 'slot.granted');
        if (isOutdated(context)) return;
        make(enqueue, afterGrant(plan, context, event.choice));
      }),
      showHold: (args) => {
        assertEvent(args.event, 'slot.withheld');
        const { waitsFor, reason: cause, needsPerson } = args.event;
        const reason = waitsFor === 'provider' ? withUnusable(cause, args.context.unusable) : cause;
        perform(args, say.show(plan, args.context, needsPerson ? 'waiting' : 'pending', { waitsFor, reason }));
      },
      // Under `team_concurrency` a step that is ordered may have to wait, and says itself when it begins.
      showStep: (args) => {
        const { context, event } = args;
        const isReview = context.stage === 'review';
        const mayWait = event.type !== 'leaf.begun' && plan.settings.teamConcurrency !== undefined;
        const hold = { waitsFor: 'slot', reason: event.type === 'leaf.held' ? event.reason : undefined } as const;
        if (isReview) perform(args, say.show(plan, context, 'verified', { waitsFor: 'review', reason: hold.reason }));
        else if (mayWait || hold.reason) perform(args, say.show(plan, context, 'pending', hold));
        else perform(args, say.show(plan, context, 'running'));
      },
      noteRefusal: assign(({ event }) => (event.type === 'slot.refused' ? { failure: event.failure } : {})),
      countAttempt: assign(({ context }) => ({
        attempts: context.attempts + (context.resuming ? 0 : 1),
        agentWrote: context.agentWrote || nextAgent(plan, context) !== undefined,
        evidence: [],
        cautions: undefined,
      })),
      startStep: (args, stage: StepOrder['stage']) => perform(args, say.startStep(plan, args.context, stage)),
      stopStep: (args) => perform(args, say.stopStep(plan, args.context)),
      noteWork: assign(({ event }) => ('work' in event && event.work ? { work: event.work } : {})),
      passOnSpending: (args) => {
        assertEvent(args.event, 'leaf.spending');
        const { usage } = args.event;
        perform(
          args,
          say.showUsage(plan, args.context, usage),
          toAdmission(plan, { type: 'slot.spending', ...say.ticket(plan, args.context), usage }),
        );
      },
      freeSlot: (args) => {
        const done = args.event.type === 'step.done' ? args.event : undefined;
        const pause = done?.outcome === 'paused' ? { provider: done.provider } : undefined;
        const free = toAdmission(plan, {
          type: 'slot.free',
          ...say.ticket(plan, args.context),
          usage: done?.usage,
          pause,
        });
        perform(args, done ? say.showUsage(plan, args.context, done.usage) : [], free);
      },
      takeReport: assign(({ context, event }) => {
        assertEvent(event, ['step.done', 'job.failed']);
        const { evidence, cautions, work, ...report } =
          event.type === 'step.done' ? event : stepReport('hopeless', { reason: event.message });
        const paths = [...new Set([...context.paths, ...(report.paths ?? [])])];
        const called = afterCall(plan, context, report, work);
        const outcome = called.report?.outcome;
        return {
          ...called,
          work: work ?? context.work,
          notice: outcome === 'overtaken' ? report.reason : outcome === 'paused' ? context.notice : undefined,
          // An agent that was cut short may not have read it.
          revised: outcome && CUT_SHORT.includes(outcome) ? context.revised : undefined,
          paths,
          leaves: report.leaves ?? context.leaves,
          course: report.course ?? context.course,
          evidence: [...context.evidence, ...evidence],
          cautions: cautions?.length ? cautions : undefined,
        };
      }),
      recordClaim: (args) => {
        const paths = args.context.report?.paths ?? [];
        if (paths.length > 0) perform(args, say.recordClaim(plan, args.context, paths));
      },
      goOnLater: assign(({ context }) =>
        context.stage === 'work'
          ? { resuming: true, skipWork: context.skipWork || context.report?.finished === true }
          : {},
      ),
      goOnWithPaths: assign(({ context }) => ({
        resuming: true,
        claims: context.claims + 1,
        skipWork: context.report?.finished === true,
      })),
      takeInRewrite: assign(({ context }) => takenIn(plan, context) ?? {}),
      goTo: assign((_, stage: Assignment['stage']) => ({ stage })),
      failByReport: assign(({ context }) => {
        const { reason = 'It failed.', remaining, outcome } = context.report ?? {};
        const evidence = context.evidence.filter(({ passed }) => !passed);
        const failure = { reason, remaining, evidence, ...(outcome === 'hopeless' && { unjudged: true }) };
        return { ...afterFailure(context, failure), stage: context.stage === 'plan' ? 'plan' : 'work' };
      }),
      failByMail: assign(({ context, event }) => {
        const { returned } = context;
        const failure = returned ?? (('failure' in event && event.failure) || { reason: 'It failed.', evidence: [] });
        return {
          ...afterReturn(plan, context, returned ? withReview(context, returned) : failure),
          evidence: [...context.evidence, ...failure.evidence],
        };
      }),
      failByPerson: assign(({ context, event }) => {
        assertEvent(event, 'reject');
        const reason = `${event.who} rejected it${event.reason ? `: ${event.reason}` : '.'}`;
        const evidence = verdicts(context, event.who, event.when, reason);
        return { ...afterFailure(context, { reason, evidence }), evidence: [...context.evidence, ...evidence] };
      }),
      showFailedAttempt: (args) => perform(args, say.showFailedAttempt(plan, args.context)),
      startLeaves: (args) =>
        perform(args, relay(args.context, args.context.steers ?? []), toLeaves(args.context, { type: 'run.start' })),
      cancelLeaves: (args) =>
        perform(
          args,
          toLeaves(args.context, {
            type: 'run.cancel',
            reason: args.context.cancelled ?? 'Its mission was taken over.',
          }),
        ),
      noteRound: assign(({ context, event }) => afterRound(context, 'work' in event ? event.work : undefined)),
      noteAgentWrote: assign(({ context, event }) => ({
        agentWrote: true,
        ...withWriters(context, event.type === 'leaves.ended' ? event.writers : []),
      })),
      checkLeavesWork: assign({ stage: 'work', skipWork: true, resuming: true }),
      noteApproval: assign(({ context, event }) => {
        assertEvent(event, 'approve');
        return { evidence: [...context.evidence, ...verdicts(context, event.who, event.when)] };
      }),
      noteAnswer: assign(({ context, event }) => {
        assertEvent(event, 'answer');
        return { answers: [...context.answers, { question: context.report?.reason ?? '', answer: event.text }] };
      }),
      repeatOrCheck: assign(({ event }) => {
        const done = event.type === 'approve' && event.done === true;
        return { skipWork: done, resuming: done };
      }),
      noteAllowed: assign(({ context }) => ({
        allowedLaunch: context.launch + 1,
        resuming: context.resuming || whyHeldBack(context) !== undefined,
      })),
      offerForReview: enqueueActions(({ context, enqueue }) => make(enqueue, offerForReview(plan, context))),
      offerChange: enqueueActions(({ context, enqueue }) => make(enqueue, offerToLand(plan, context))),
      // It may wait long for its group, and for a task of it that needs these very paths.
      freeLockInGroup: (args) => perform(args, isJoined(plan, args.context) ? say.freeLock(plan, args.context) : []),
      retract: enqueueActions(({ context, enqueue }) => make(enqueue, retract(plan, context))),
      noteReturn: assign(({ event }) => (event.type === 'change.returned' ? { returned: event.failure } : {})),
      takeBackAsk: (args) => perform(args, say.holdLock(plan, args.context)),
      recallChange: (args) =>
        perform(args, toQueue(plan, { type: 'change.recalled', ...say.named(plan, args.context) })),
      noteLanding: assign(({ context, event }) => {
        assertEvent(event, 'change.landed');
        const evidence = [...context.evidence, ...event.evidence];
        return {
          commit: event.commit ?? context.commit,
          offer: undefined,
          shaken: undefined,
          evidence,
          ...(isJoined(plan, context) && { hasLanded: true, ready: undefined }),
        };
      }),
      deliver: (args) => {
        const { context } = args;
        perform(
          args,
          say.show(plan, context, 'accepted'),
          say.freeLock(plan, context),
          say.sendReceipts(plan, context),
          say.report(plan, context, 'accepted'),
        );
      },
      noteCancel: assign(({ event }) => (event.type === 'cancel' ? { cancelled: event.reason } : {})),
      giveUp: enqueueActions(
        ({ context, enqueue }, { state, reason }: { state: 'failed' | 'blocked' | 'cancelled'; reason: string }) => {
          make(enqueue, retract(plan, context));
          enqueue((args) => perform(args, say.giveUp(plan, context, state, reason)));
        },
      ),
      takeUpAgain: enqueueActions(({ enqueue }) => {
        // Those of its group that are still down say so again.
        enqueue.assign({ fallen: undefined });
        enqueue((args) => perform(args, say.takeUpAgain(plan, args.context)));
      }),
      beginAfresh: assign(({ context }) => ({ ...afresh(context), failure: undefined })),
      beginRetry: assign(({ context, event }) => {
        assertEvent(event, 'retry');
        if (!event.from) return afresh(context);
        const work = { base: event.from, commit: event.from, ref: event.from, changed: true };
        return { ...afresh(context), stage: 'work', work, skipWork: true, agentWrote: false, failure: undefined };
      }),
      beginRepair: assign(({ context, event }) => {
        assertEvent(event, 'reopen');
        const { failure, work, mends, paths = [], after } = event;
        const isNewCause = after !== undefined && after !== context.excused?.after;
        return {
          ...afresh(context),
          ...(work?.rewrittenBy && { skipWork: true, resuming: true }),
          failure,
          work,
          mends,
          evidence: failure.evidence,
          paths: [...new Set([...context.paths, ...paths])],
          reopenings: context.reopenings + 1,
          excused: isNewCause ? { after, count: context.reopenings } : context.excused,
        };
      }),
    },
  });
}
