// What an escort says: its jobs, its word to the lookout, and how it stands.
import { cancelJob, type Effect, mail, startJob } from '../../actors/effects.js';
import { LOOKOUT, type LookoutMail } from '../lookout/protocol.js';
import type { Escort } from './context.js';
import { questionOf } from './decide.js';
import { type ActOrder, escortScope, type LookOrder, type Question } from './protocol.js';
import type { ForgeStanding } from './standing.js';

export type State = ForgeStanding['forge']['state'];

/** For one who decides away from the forge, where a post says so. */
const OUTCOMES: Record<Question['kind'], string> = {
  edited: 'Approval starts work on the text that Troupe has quoted on the issue, so read it there first.',
  'ci-files': 'Approval pushes it, and refusal has its owner take the change back.',
  rounds: 'Approval allows as many rounds again, and refusal leaves what is open to people.',
};

export function jobName({ jobs }: Escort): string {
  return `escort-${jobs}`;
}

/** Its act if it has one, and else a look. */
export function order(escort: Escort): Effect[] {
  const { run, brief, pull, heard, round, act, tip, sight } = escort;
  if (!brief) return [];
  const where = { run, brief, pull: pull?.number };
  const input: ActOrder | LookOrder = act
    ? { ...where, round: round?.key, seenAt: sight?.at, act }
    : { ...where, heard, tip: tip?.commit };
  return [startJob({ name: jobName(escort), type: act ? 'act' : 'look', scope: escortScope(run), input })];
}

export function callOff(escort: Escort): Effect {
  return cancelJob(escortScope(escort.run), jobName(escort));
}

export function stateAtRest(escort: Escort): State {
  if (questionOf(escort)) return 'waiting';
  return escort.sight?.run?.status === 'accepted' ? 'resting' : 'working';
}

export function standingOf(escort: Escort, state: State): ForgeStanding {
  const { brief, pull, published: head, trouble, ending, sight } = escort;
  // Those of a commit that has been pushed over would pass for the new one's.
  const { checks, reviews } = sight && sight.branch?.tip === escort.tip?.commit ? sight : {};
  const question = state === 'waiting' ? questionOf(escort) : undefined;
  const failure = state === 'retrying' ? trouble : undefined;
  const reason =
    state === 'ended' ? ending : question ? `${question.reason} ${OUTCOMES[question.kind]}` : failure?.message;
  return {
    issue: brief?.issue,
    pullRequest: pull,
    forge: {
      state,
      reason,
      waitId: question?.key,
      code: failure?.code,
      head,
      checks,
      reviews: reviews?.length ? reviews : undefined,
    },
  };
}

export function tellLookout({ run, brief, pull, sight, trouble, turn }: Escort, hasEnded = false): Effect {
  const { base, branch, ci, run: work } = sight ?? {};
  const isAtWork = work ? work.status === 'running' : !sight?.issue || sight.issue.isVouched;
  const watch = {
    run,
    numbers: [brief?.issue?.number ?? [], pull?.number ?? []].flat(),
    tips: { ...(pull && base && { [base.name]: base.tip }), ...(branch && { [branch.name]: branch.tip }) },
    ci: pull && branch && ci && { commit: branch.tip, state: ci },
    isBusy: !pull && (isAtWork || (trouble !== undefined && !work)),
    ticket: turn?.ticket,
  };
  const letter: LookoutMail = hasEnded ? { type: 'watch.ended', run } : { type: 'watch.set', watch };
  return mail(LOOKOUT, letter);
}
