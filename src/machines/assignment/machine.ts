import type { AnyStateMachine } from 'xstate';
import type { Plan } from '../plan.js';
import { newAssignment, whyHeldBack } from './context.js';
import { whyBlocked } from './group.js';
import { assignmentSetup, CUT_SHORT } from './setup.js';

const CUT_OFF = 'It was cut off, so its side effect may or may not have happened.';
const AMENDED = 'The run was amended, and this side effect may have happened before that.';
const REOPENED = 'To mend it would repeat its side effect.';

/** An owner's handling of one task, from the mission to the receipt. It is a part of the owner, and speaks in its name. */
export function assignmentMachine(plan: Plan): AnyStateMachine {
  return assignmentSetup(plan).createMachine({
    id: 'assignment',
    context: ({ input }) => newAssignment(plan, input.index),
    initial: 'unassigned',
    on: {
      mission: { actions: 'noteMission' },
      receipt: [
        { guard: 'standsOnSender', actions: ['noteGrounded', 'noteDependency'] },
        { actions: 'noteDependency' },
      ],
      'dependency.verified': { actions: 'noteVerified' },
      'dependency.withdrawn': { guard: 'standsOnSender', actions: 'noteWithdrawn' },
      'dependency.failed': { actions: 'noteDependency' },
      'dependency.resumed': { actions: 'noteDependency' },
      'partner.failed': { actions: 'notePartner' },
      'partner.resumed': { actions: 'notePartner' },
      inquiry: { actions: 'answerInquiry' },
      cancel: { target: '.cancelled', actions: 'noteCancel' },
      approve: { actions: 'refuse' },
      reject: { actions: 'refuse' },
      answer: { actions: 'refuse' },
      retry: { actions: 'refuse' },
      steer: [{ guard: 'takesSteer', actions: { type: 'noteSteer', params: 'kept' } }, { actions: 'refuseSteer' }],
      // After an amendment a person may hold a task that is not yet ready.
      handback: { guard: 'isFromHolder', actions: ['takeBack', 'showPending'] },
    },
    states: {
      unassigned: {
        always: { guard: 'isCarried', target: 'accepted' },
        on: { mission: { target: 'awaiting', actions: 'noteMission' } },
      },
      awaiting: {
        always: [
          { guard: 'isBroken', target: 'blocked' },
          {
            guard: 'mustAsk',
            target: 'cutOff',
            actions: ['noteAsked', { type: 'askBeforeRepeat', params: AMENDED }],
          },
          { guard: 'wasReady', target: 'approved' },
          { guard: 'isReadyEarly', target: 'admitting', actions: 'showPending' },
          { guard: 'isReady', target: 'admitting' },
        ],
        on: {
          overdue: { actions: 'inquire' },
          // A person who saw it at work a moment ago.
          takeover: { guard: 'hasStartedEarly', target: 'held', actions: 'noteHolder' },
        },
      },
      // A change that it stood on was taken back. It keeps its files, and waits for the next.
      unfounded: {
        entry: ['retract', 'leaveAdmission', 'showUnfounded'],
        always: 'awaiting',
      },
      admitting: {
        entry: ['takeNewFooting', 'catchUp', 'offerForReview', 'nextLaunch', 'askForSlot'],
        always: [
          { guard: 'isTaken', target: 'held' },
          { guard: 'isStranded', target: 'blocked' },
          { guard: 'lacksFooting', target: 'unfounded' },
        ],
        on: {
          takeover: { actions: 'noteHolder' },
          'slot.granted': { guard: 'isThisLaunch', target: 'admitted', actions: 'takeGrant' },
          'slot.withheld': { guard: 'isThisLaunch', actions: 'showHold' },
          'slot.refused': { guard: 'isThisLaunch', target: 'failed', actions: 'noteRefusal' },
          'change.returned': { guard: 'isThisOffer', target: 'returned', actions: ['noteReturn', 'takeBackAsk'] },
        },
      },
      admitted: {
        always: [
          { guard: 'isOutdated', target: 'admitting', actions: 'freeSlot' },
          { guard: { type: 'stageIs', params: 'plan' }, target: 'busy.planning' },
          { guard: { type: 'stageIs', params: 'leaves' }, target: 'directing', actions: 'freeSlot' },
          { guard: { type: 'stageIs', params: 'review' }, target: 'busy.reviewing' },
          { target: 'busy.working' },
        ],
      },
      busy: {
        initial: 'working',
        states: {
          planning: {
            entry: ['showStep', 'noteOrdered', { type: 'startStep', params: 'plan' }],
          },
          working: {
            entry: ['countAttempt', 'noteOrdered', 'showStep', { type: 'startStep', params: 'work' }],
          },
          reviewing: {
            entry: ['offerForReview', 'showStep', { type: 'startStep', params: 'review' }],
          },
        },
        on: {
          'leaf.produced': [
            { guard: 'missedSteer', actions: ['noteWork', 'noteProduced', 'showRework', 'stopStep'] },
            {
              guard: 'isThisLaunch',
              actions: ['noteWork', 'noteProduced', { type: 'show', params: { state: 'produced' } }],
            },
          ],
          'leaf.held': { guard: 'isThisLaunch', actions: 'showStep' },
          'leaf.begun': { guard: 'isThisLaunch', actions: 'showStep' },
          'leaf.heard': { guard: 'isThisLaunch', actions: 'noteHeard' },
          steer: [
            // There is no point in judging files that are to change.
            { guard: 'takesSteerAfterWork', actions: [{ type: 'noteSteer', params: 'rework' }, 'stopStep'] },
            { guard: 'takesSteer', actions: [{ type: 'noteSteer', params: 'sent' }, 'passToStep'] },
          ],
          takeover: { actions: ['noteHolder', 'stopStep'] },
          'leaf.spending': { guard: 'isThisLaunch', actions: 'passOnSpending' },
          // The files will change, and be reviewed then.
          'change.returned': { guard: 'isThisOffer', actions: ['noteReturn', 'stopStep'] },
          'dependency.withdrawn': { guard: 'standsOnSender', actions: ['noteWithdrawn', 'stopStep'] },
          'budget.spent': { guard: 'isThisLaunch', actions: 'stopStep' },
          'step.done': {
            guard: 'isThisLaunch',
            target: 'reported',
            actions: ['freeSlot', 'takeReport', 'recordClaim'],
          },
          'job.failed': { guard: 'isThisLaunch', target: 'reported', actions: ['freeSlot', 'takeReport'] },
          // The task ends only once the worker has, so that its files are saved and its slot is really free.
          cancel: { actions: ['noteCancel', 'stopStep'] },
        },
      },
      // First what the step's outcome calls for, and for one that passed, what stage comes next.
      reported: {
        always: [
          { guard: 'isCancelled', target: 'cancelled' },
          { guard: 'isTaken', target: 'held' },
          { guard: 'isShaken', target: 'unfounded' },
          { guard: 'wasReturned', target: 'returned' },
          {
            guard: 'wasCutOff',
            target: 'cutOff',
            actions: { type: 'askBeforeRepeat', params: ({ context }) => whyHeldBack(context) ?? CUT_OFF },
          },
          {
            guard: { type: 'outcomeIs', params: CUT_SHORT },
            target: 'admitting',
            actions: ['goOnLater', 'showPending'],
          },
          { guard: { type: 'outcomeIs', params: ['needs-paths'] }, target: 'admitting', actions: 'goOnWithPaths' },
          { guard: 'asksForLoan', target: 'borrowing' },
          { guard: 'asksUnsteered', target: 'asking' },
          {
            guard: { type: 'outcomeIs', params: ['asks'] },
            target: 'admitting',
            actions: ['goOnLater', 'showPending'],
          },
          { guard: { type: 'outcomeIs', params: ['blocked'] }, target: 'stuck' },
          { guard: { type: 'outcomeIs', params: ['hopeless'] }, target: 'spent', actions: 'failByReport' },
          { guard: 'wasRewritten', target: 'admitting', actions: 'takeInRewrite' },
          { guard: { type: 'outcomeIs', params: ['failed'] }, target: 'climbing', actions: 'failByReport' },
          { target: 'passed' },
        ],
      },
      passed: {
        always: [
          { guard: 'isSteered', target: 'admitting', actions: ['backToWork', 'showPending'] },
          { guard: 'declaredPaths', target: 'admitting' },
          { guard: 'hasFinishedRounds', target: 'admitting', actions: 'checkLeavesWork' },
          {
            guard: { type: 'stageIs', params: 'plan' },
            target: 'admitting',
            actions: { type: 'goTo', params: ({ context }) => (context.leaves ? 'leaves' : 'work') },
          },
          { guard: { type: 'stageIs', params: 'review' }, target: 'reviewed' },
          { guard: 'needsReview', target: 'admitting', actions: { type: 'goTo', params: 'review' } },
          { target: 'reviewed' },
        ],
      },
      directing: {
        entry: ['countAttempt', { type: 'show', params: { state: 'running', waitsFor: 'leaves' } }, 'startLeaves'],
        on: {
          cancel: { actions: ['noteCancel', 'cancelLeaves'] },
          steer: { guard: 'takesSteer', actions: [{ type: 'noteSteer', params: 'leaves' }, 'passToLeaves'] },
          takeover: { actions: ['noteHolder', 'cancelLeaves'] },
          'leaves.ended': [
            { guard: 'isDelegated', target: 'betweenRounds', actions: ['noteRound', 'noteAgentWrote'] },
            { guard: 'isCancelled', target: 'cancelled', actions: 'noteWork' },
            { guard: 'isTaken', target: 'held', actions: 'noteWork' },
            // A steer that a leaf has missed is left to one more worker, on the whole.
            {
              guard: 'wereAccepted',
              target: 'admitting',
              actions: ['noteWork', 'noteAgentWrote', 'noteLeavesHeard', 'checkLeavesWork'],
            },
            // Each leaf has been up the ladder already.
            { target: 'failed', actions: ['noteWork', 'failByMail'] },
          ],
        },
      },
      betweenRounds: { always: [{ guard: 'isCancelled', target: 'cancelled' }, { target: 'admitting' }] },
      returned: {
        always: [
          { guard: 'wasRewritten', target: 'admitting', actions: 'takeInRewrite' },
          { target: 'climbing', actions: 'failByMail' },
        ],
      },
      climbing: {
        entry: ['retract', 'showFailedAttempt'],
        always: [
          { guard: 'isCancelled', target: 'cancelled' },
          { guard: 'isTaken', target: 'held' },
          { guard: 'isShaken', target: 'unfounded' },
          { guard: 'hasRung', target: 'admitting', actions: 'showPending' },
          { guard: 'isSteered', target: 'admitting', actions: ['spareRung', 'showPending'] },
          { target: 'spent' },
        ],
      },
      spent: { always: [{ guard: 'isEarly', target: 'doubting' }, { target: 'failed' }] },
      // The fault may lie in work that a review has yet to reject.
      doubting: {
        entry: ['retract', 'showDoubt'],
        always: [
          { guard: 'isShaken', target: 'unfounded' },
          { guard: 'isSteered', target: 'admitting', actions: ['spareRung', 'showPending'] },
          { guard: 'isGrounded', target: 'failed' },
        ],
        on: { takeover: { target: 'held', actions: 'noteHolder' } },
      },
      asking: {
        entry: [
          'retract',
          {
            type: 'show',
            params: ({ context }) => ({ state: 'waiting', waitsFor: 'answer', reason: context.report?.reason }),
          },
        ],
        exit: 'dropDispute',
        always: { guard: 'hasLostDependency', target: 'blocked' },
        on: {
          answer: { guard: 'isThisWait', target: 'admitting', actions: ['noteAnswer', 'goOnLater', 'showPending'] },
          // A member's is kept, since the question is for a person.
          steer: {
            guard: 'takesPersonsSteer',
            target: 'admitting',
            actions: [{ type: 'noteSteer', params: 'rework' }, 'goOnLater', 'showPending'],
          },
          takeover: { target: 'held', actions: 'noteHolder' },
          reject: { guard: 'isThisWait', target: 'failed', actions: 'failByPerson' },
        },
      },
      // A steer is no ruling on a loan, so it is kept and the wait goes on.
      borrowing: {
        entry: {
          type: 'show',
          params: ({ context }) => ({ state: 'waiting', waitsFor: 'loan', reason: context.report?.reason }),
        },
        always: { guard: 'hasLostDependency', target: 'blocked' },
        on: {
          approve: { guard: 'isThisWait', target: 'admitting', actions: ['ruleOnLoan', 'showPending'] },
          reject: { guard: 'isThisWait', target: 'admitting', actions: ['ruleOnLoan', 'showPending'] },
          answer: { guard: 'isThisWait', target: 'admitting', actions: ['ruleOnLoan', 'showPending'] },
          takeover: { target: 'held', actions: 'noteHolder' },
        },
      },
      held: {
        entry: ['retract', 'waitForHandback'],
        always: { guard: 'hasLostDependency', target: 'blocked' },
        on: {
          handback: { guard: 'isFromHolder', target: 'admitting', actions: ['takeBack', 'showPending'] },
          // Its folder was lost, and there is another.
          takeover: { actions: ['noteHolder', 'waitForHandback'] },
        },
      },
      cutOff: {
        on: {
          approve: {
            guard: 'isThisWait',
            target: 'admitting',
            actions: ['repeatOrCheck', 'noteAllowed', 'showPending'],
          },
          retry: { guard: 'isThisWait', target: 'admitting', actions: ['beginRetry', 'noteAllowed', 'showPending'] },
          reject: { guard: 'isThisWait', target: 'failed', actions: 'failByPerson' },
        },
      },
      reviewed: { always: [{ guard: 'needsApproval', target: 'approving' }, { target: 'approved' }] },
      approving: {
        entry: 'askForApproval',
        on: {
          approve: { guard: 'isThisWait', target: 'approved', actions: 'noteApproval' },
          // A member's too: it approves nothing, and the person is asked about the new files.
          steer: {
            guard: 'takesSteer',
            target: 'admitting',
            actions: [{ type: 'noteSteer', params: 'rework' }, 'backToWork', 'showPending'],
          },
          takeover: { target: 'held', actions: 'noteHolder' },
          // With a reason, a rejection is something to repair. Without one it is final.
          reject: [
            { guard: 'givesReason', target: 'climbing', actions: ['failByPerson', 'returnWithReason'] },
            { guard: 'isThisWait', target: 'failed', actions: 'failByPerson' },
          ],
        },
      },
      approved: {
        always: [
          { guard: 'isStranded', target: 'blocked', actions: 'noteReady' },
          { guard: 'hasChange', target: 'landing' },
          { target: 'accepted', actions: 'deliver' },
        ],
      },
      landing: {
        entry: ['showLanding', 'offerChange', 'freeLockInGroup'],
        on: {
          'change.landed': { target: 'accepted', actions: ['noteLanding', 'dropUnheard', 'deliver'] },
          'change.returned': { guard: 'isThisOffer', target: 'returned', actions: 'noteReturn' },
          'change.withdrawn': [
            { guard: 'isCancelled', target: 'cancelled' },
            { guard: 'isTaken', target: 'held' },
            { guard: 'isShaken', target: 'unfounded' },
            { guard: 'isSteered', target: 'admitting', actions: ['showRework', 'backToWork', 'showPending'] },
            { guard: 'isJoined', target: 'approved' },
            { target: 'cancelled' },
          ],
          receipt: { guard: 'standsOnSender', actions: ['noteGrounded', 'noteDependency', 'showLanding'] },
          'dependency.withdrawn': { guard: 'standsOnSender', actions: ['noteWithdrawn', 'recallChange'] },
          'partner.failed': { guard: 'isJoined', actions: ['notePartner', 'recallChange'] },
          // Only the queue knows whether it is too late.
          cancel: { actions: ['noteCancel', 'recallChange'] },
          steer: { guard: 'takesSteer', actions: [{ type: 'noteSteer', params: 'recalled' }, 'recallChange'] },
          takeover: { actions: ['noteHolder', 'recallChange'] },
        },
      },
      accepted: {
        tags: 'finished',
        always: { guard: 'hasMoreToGather', target: 'awaiting', actions: ['beginAfresh', 'takeUpAgain'] },
        on: {
          cancel: { actions: 'refuse' },
          steer: { actions: { type: 'missSteer', params: 'accepted' } },
          reopen: { target: 'reopened', actions: 'beginRepair' },
        },
      },
      reopened: {
        entry: 'showFailedAttempt',
        always: [
          {
            guard: 'isSideEffect',
            target: 'cutOff',
            actions: { type: 'askBeforeRepeat', params: ({ context }) => `${context.failure?.reason} ${REOPENED}` },
          },
          { guard: 'mayReopen', target: 'admitting', actions: 'showPending' },
          { target: 'failed' },
        ],
      },
      blocked: {
        tags: 'finished',
        entry: {
          type: 'giveUp',
          params: ({ context }) => ({ state: 'blocked', reason: whyBlocked(plan, context) }),
        },
        always: { guard: 'isWhole', target: 'awaiting', actions: 'takeUpAgain' },
        on: { handback: { guard: 'isFromHolder', actions: 'takeBack' } },
      },
      stuck: {
        tags: 'finished',
        entry: {
          type: 'giveUp',
          params: ({ context }) => ({ state: 'blocked', reason: context.report?.reason ?? '' }),
        },
        on: {
          cancel: { actions: 'refuse' },
          steer: { actions: { type: 'missSteer', params: 'blocked' } },
          retry: { guard: 'isThisEnd', target: 'awaiting', actions: ['beginRetry', 'takeUpAgain'] },
        },
      },
      failed: {
        tags: 'finished',
        always: { guard: 'hasMoreToGather', target: 'awaiting', actions: ['beginAfresh', 'takeUpAgain'] },
        entry: {
          type: 'giveUp',
          params: ({ context }) => ({ state: 'failed', reason: context.failure?.reason ?? '' }),
        },
        on: {
          cancel: { actions: 'refuse' },
          'partner.resumed': { actions: 'remindPartner' },
          steer: { actions: { type: 'missSteer', params: 'failed' } },
          takeover: { target: 'awaiting', actions: ['noteHolder', 'beginAfresh', 'takeUpAgain'] },
          handback: { guard: 'isFromHolder', target: 'awaiting', actions: ['takeBack', 'takeUpAgain'] },
          retry: { guard: 'isThisEnd', target: 'awaiting', actions: ['beginRetry', 'takeUpAgain'] },
          reopen: { target: 'reopened', actions: 'beginRepair' },
        },
      },
      cancelled: {
        tags: 'finished',
        entry: { type: 'giveUp', params: ({ context }) => ({ state: 'cancelled', reason: context.cancelled ?? '' }) },
        on: {
          cancel: { actions: 'refuse' },
          'partner.resumed': { actions: 'remindPartner' },
          steer: { actions: { type: 'missSteer', params: 'cancelled' } },
          takeover: { target: 'awaiting', actions: ['noteHolder', 'beginAfresh', 'takeUpAgain'] },
          handback: { guard: 'isFromHolder', target: 'awaiting', actions: ['takeBack', 'takeUpAgain'] },
          retry: { guard: 'isThisEnd', target: 'awaiting', actions: ['beginRetry', 'takeUpAgain'] },
        },
      },
    },
  });
}
