import { manualChecksOf } from '../../contract/model.js';
import type { Plan } from '../plan.js';
import type { AssignmentMail } from '../protocol.js';
import { reviewerAgent } from '../staffing.js';
import { isFor } from '../steering/waits.js';
import { type StepReport, USER } from '../step.js';
import { type Assignment, rung, takenIn } from './context.js';
import * as say from './effects.js';
import { hasFooting, isEarly, mayStartEarly, standsOn } from './footing.js';
import { isJoined, isStranded } from './group.js';
import { isOutdated, isPastWork, isRejectionFinal, unheard, whyRefused } from './steers.js';

const MOST_REOPENINGS = 3;

type Guard = (args: { context: Assignment; event: AssignmentMail }, params: never) => boolean;

/** What the guards in an assignment's chart mean. The inferred result gives that chart their names. */
export function assignmentGuards(plan: Plan) {
  const taskOf = ({ index }: Assignment): Plan['tasks'][number] => plan.task(index);
  const takes = (context: Assignment, event: AssignmentMail): boolean =>
    event.type === 'steer' && !whyRefused(plan, context, event.steer);
  const hasStartedEarly = ({ index, launch }: Assignment): boolean => mayStartEarly(plan, index) && launch > 0;

  return {
    isCarried: ({ context }) => plan.isCarried(context.index),
    isBroken: ({ context }) => context.broken.length > 0 || isStranded(plan, context),
    isWhole: ({ context }) => context.broken.length === 0 && !isStranded(plan, context),
    isJoined: ({ context }) => isJoined(plan, context),
    isStranded: ({ context }) => isStranded(plan, context),
    wasReady: ({ context }) =>
      context.ready !== undefined &&
      context.ready === context.work?.commit &&
      unheard(context).length === 0 &&
      !context.holder &&
      !context.shaken,
    asksForLoan: ({ context }) => context.report?.loan !== undefined,
    mustAsk: ({ context }) => context.mustAsk === true && context.hasMission && context.awaited.length === 0,
    isReady: ({ context }) => context.hasMission && hasFooting(context),
    isReadyEarly: ({ context }) =>
      context.hasMission && hasFooting(context) && (isEarly(context) || hasStartedEarly(context)),
    isEarly: ({ context }) => isEarly(context),
    isGrounded: ({ context }) => !isEarly(context),
    standsOnSender: ({ context, event }) => 'index' in event && standsOn(context, event.index),
    isShaken: ({ context }) => context.shaken !== undefined,
    lacksFooting: ({ context }) => mayStartEarly(plan, context.index) && !hasFooting(context),
    hasLostDependency: ({ context }) => mayStartEarly(plan, context.index) && context.broken.length > 0,
    hasStartedEarly: ({ context }) => hasStartedEarly(context),
    isSideEffect: ({ context }) => taskOf(context).sideEffect,
    isDelegated: ({ context }) => taskOf(context).delegation !== undefined,
    // The lock on paths that a plan declares may be long in coming, and its leaves must start from what landed meanwhile.
    declaredPaths: ({ context }) =>
      Boolean(context.report?.leaves && context.report.paths?.length) && !taskOf(context).delegation,
    hasFinishedRounds: ({ context }) => context.stage === 'plan' && !context.leaves && !!taskOf(context).delegation,
    hasMoreToGather: ({ context }) => context.awaited.length > 0 && taskOf(context).errand?.gathers === true,
    // A grant or a result for an earlier launch may still be on its way.
    isThisLaunch: ({ context, event }) =>
      'launch' in event ? event.launch === context.launch : 'job' in event && event.job === say.stepName(context),
    isCancelled: ({ context }) => context.cancelled !== undefined,
    stageIs: ({ context }, stage: Assignment['stage']) => context.stage === stage,
    outcomeIs: ({ context }, outcomes: StepReport['outcome'][]) =>
      outcomes.some((outcome) => outcome === context.report?.outcome),
    wasCutOff: ({ context: { index, stage, report } }) =>
      report?.outcome === 'cut-off' ||
      (plan.task(index).sideEffect &&
        stage === 'work' &&
        !report?.unbegun &&
        (report?.outcome === 'paused' || report?.outcome === 'stopped')),
    isThisOffer: ({ context: { offer, offers }, event }) =>
      event.type === 'change.returned' && event.id === offers && (offer !== undefined || offers === undefined),
    wasReturned: ({ context }) => context.returned !== undefined,
    wasRewritten: ({ context }) =>
      (context.returned !== undefined || context.stage === 'work') && takenIn(plan, context) !== undefined,
    hasRung: ({ context }) => rung(plan, context) !== undefined,
    needsReview: ({ context }) =>
      context.work?.changed === true && reviewerAgent(taskOf(context), plan.settings, context.agentWrote) !== undefined,
    needsApproval: ({ context }) => manualChecksOf(plan.task(context.index)).length > 0,
    // With no change of its own, a task of a group still has its checks run on the whole, and an early one its turn to wait.
    hasChange: ({ context }) => context.work?.changed === true || isJoined(plan, context) || isEarly(context),
    mayReopen: ({ context }) => context.reopenings - (context.excused?.count ?? 0) <= MOST_REOPENINGS,
    wereAccepted: ({ event }) => event.type === 'leaves.ended' && event.accepted,
    isThisWait: ({ context, event }) => isFor(event, say.waitId(plan, context)),
    isThisEnd: ({ context: { attempts }, event }) =>
      event.type === 'retry' && isFor(event, undefined) && (event.attempts ?? attempts) === attempts,
    givesReason: ({ context, event }) =>
      isFor(event, say.waitId(plan, context)) &&
      'reason' in event &&
      Boolean(event.reason) &&
      !isRejectionFinal(plan, context),
    takesSteer: ({ context, event }) => takes(context, event),
    takesPersonsSteer: ({ context, event }) =>
      event.type === 'steer' && event.steer.from === USER && takes(context, event),
    takesSteerAfterWork: ({ context, event }) =>
      takes(context, event) && (isPastWork(context) || context.produced === context.launch),
    isSteered: ({ context }) => unheard(context).length > 0 && context.stage !== 'plan',
    isOutdated: ({ context }) => isOutdated(context),
    missedSteer: ({ context, event }) =>
      'job' in event && event.job === say.stepName(context) && unheard(context).length > 0,
    asksUnsteered: ({ context }) => context.report?.outcome === 'asks' && unheard(context).length === 0,
    isTaken: ({ context }) => context.holder !== undefined,
    isFromHolder: ({ context, event }) => event.type === 'handback' && event.folder === context.holder?.folder,
  } satisfies Record<string, Guard>;
}
