// Getting a task the paths that lie outside its boundary: from nobody, on loan from a peer, or for good.
import { clip, LONGEST, nameSome } from '../../common/caps.js';
import { messageOf } from '../../common/errors.js';
import { groupBy } from '../../common/group-by.js';
import type { Boundary, Task } from '../../contract/model.js';
import { isInside, matchesAny } from '../../contract/paths/boundary.js';
import { rulingOn } from '../../machines/assignment/loans.js';
import { type Claim, judgeClaim, widenedBoundary } from '../../machines/claims.js';
import type { Plan } from '../../machines/plan.js';
import { reviewerAgent } from '../../machines/staffing.js';
import { disputeOver } from '../../machines/steering/question.js';
import type { StepOrder, StepReport } from '../../machines/step.js';
import { taskState } from '../../store/machine-state.js';
import type { TaskStep } from './task-step.js';

/** Of one report or one call of the tool. A folder counts as one. */
export const MOST_NEEDS = 50;

/** `question` is for a person, and the task must wait. */
type Negotiation = { path: string } | { refusal: string } | { question: string };
type Held = NonNullable<Extract<Claim, { refusal: string }>['held']>;

export interface Negotiated {
  paths: string[];
  refusals: string[];
  /** The one question for a person, and the paths that it covers. */
  question?: string;
  disputed: string[];
}

/** What the task has, and what a person has told it. A mission and its leaves count as one task. */
interface Standing {
  boundaries: Boundary[];
  answers: StepOrder['answers'];
  isReviewed: boolean;
}

/** Claims the free paths, and asks each peer once to lend all of its own. What peers keep goes to a person. */
export async function negotiateAll(step: TaskStep, needs: readonly string[], why = ''): Promise<Negotiated> {
  const all: Negotiated = { paths: [], refusals: [], disputed: [] };
  if (needs.length === 0) return all;
  const standing = await standingOf(step);
  const wanted = new Map<string, Held>();
  const unclear: { path: string; words: string }[] = [];
  for (const typed of needs) {
    const claim = await claimOf(step, standing, typed);
    if ('path' in claim) all.paths.push(claim.path);
    // What only another task's boundary holds is that task's work, and nothing for a leaf to take on.
    else if (!claim.held || claim.held.by === 'leader' || (claim.held.forTask && step.order.role !== 'member'))
      all.refusals.push(claim.refusal);
    else {
      const ruled = wordOn(step, standing, claim.held);
      if (!ruled) wanted.set(claim.held.path, claim.held);
      else if (ruled.is === 'refused')
        all.refusals.push(`${claim.refusal}, and a person has left it so: ${ruled.words}`);
      else if (ruled.is === 'unclear') unclear.push({ path: claim.held.path, words: ruled.words });
      else all.paths.push(claim.held.path);
    }
  }

  const asked = [...groupBy([...wanted.values()], ({ by }) => by)].map(([peer, held]) => {
    const paths = held.map(({ path }) => path);
    return askToLend(step, peer, paths, why).then((objection) => ({ peer, paths, objection }));
  });
  const replies = await Promise.all(asked);
  const lent = replies.flatMap(({ paths, objection }) => (objection === undefined ? paths : []));
  const kept = replies.filter(({ objection }) => objection !== undefined);
  all.paths.push(...lent);
  const disputed = [...kept.flatMap(({ paths }) => paths), ...unclear.map(({ path }) => path)];
  // Whatever becomes of this step, no peer is asked again for what it has lent.
  for (const path of disputed.length > 0 ? all.paths : lent) if (!isInside(step.boundary, path)) await step.gain(path);
  if (disputed.length === 0) return all;

  const question = [
    `May it change ${disputed.join(', ')}, for this task only?`,
    ...(why ? [`${step.task.owner}: ${clip(why, LONGEST.excerpt)}`] : []),
    ...kept.map(({ peer, paths, objection }) => `${peer} has not lent ${nameSome(paths)}: ${objection}`),
    ...[...new Set(unclear.map(({ words }) => words))].map(
      (words) =>
        `You answered ${JSON.stringify(clip(words, LONGEST.excerpt))}, and the worker still wants this. No reviewer would check that against your words, so approve or reject it.`,
    ),
  ].join('\n');
  await step.progress.save({ loan: { question, paths: disputed } });
  return { ...all, question, disputed };
}

/** A step that ends in a question about a loan says which paths a person's yes would lend. */
export function withLoan({ progress }: TaskStep, report: StepReport): StepReport {
  const { loan, stop } = progress.value;
  if (!loan || report.outcome !== 'asks' || !loan.question.startsWith(report.reason?.slice(0, 100) ?? ''))
    return report;
  return {
    ...report,
    loan: { paths: loan.paths, finished: stop?.claims?.finished ?? report.finished },
    finished: undefined,
  };
}

/** Only the roster knows which of the paths that a step gained are its owner's by now. */
export async function withMoves({ runtime, task }: TaskStep, report: StepReport): Promise<StepReport> {
  if (!report.paths?.length) return report;
  const gained = (await runtime.roster.get(task.owner))?.gained ?? [];
  return { ...report, moved: report.paths.filter((path) => matchesAny(gained, path)) };
}

/** Undefined if the peer lends them. */
async function askToLend(step: TaskStep, peer: string, paths: string[], why: string): Promise<string | undefined> {
  const { id, owner, description } = step.task;
  const loan = { paths, to: owner, task: step.plan.stored.mission?.id ?? id };
  const text = `${clip(description, LONGEST.excerpt)}\n${why}`.trim();
  const reply = await step.speaker.ask(peer, text, { loan }).catch((error: unknown) => {
    step.job.signal.throwIfAborted();
    return { status: 'failed', text: messageOf(error) };
  });
  return reply.status === 'agreed' ? undefined : clip(reply.text || 'It gave no reason.', LONGEST.excerpt);
}

/** Gets a path for good, by agreement with its holder. Only the owner at work may propose that. */
export async function negotiateMove(step: TaskStep, typed: string, reason: string): Promise<Negotiation> {
  const { task, speaker } = step;
  // A path that is only lent may still be asked for.
  const standing = { ...(await standingOf(step)), boundaries: [] };
  const claim = await claimOf(step, standing, typed);
  if (!('held' in claim) || !claim.held || claim.held.by === 'leader') return claim;
  const ruled = wordOn(step, standing, claim.held);
  if (ruled) {
    const advice = ruled.is === 'refused' ? '' : ' If that allows the change, borrow the path with `paths`';
    return { refusal: `${claim.refusal}, and a person has left it so: ${ruled.words}${advice}` };
  }
  const { path, by } = claim.held;
  const move = { path, from: by, to: task.owner };
  const reply = await speaker
    .ask(by, reason, { move })
    .catch((error: Error) => ({ status: 'failed', text: error.message }));
  if (reply.status === 'agreed') return { path };
  return reply.status === 'disputed'
    ? { question: disputeOver(move) }
    : { refusal: `${claim.refusal}, who did not decide: ${reply.text}` };
}

async function claimOf({ plan, order, task, runtime }: TaskStep, standing: Standing, typed: string): Promise<Claim> {
  const { mission } = plan.stored;
  const own = judgeClaim(plan, order.index, typed);
  // A mission's leaves know only each other, and the mission the rest of the run.
  const claim =
    mission && 'path' in own ? judgeClaim(await runtime.plans.get(mission.plan), mission.index, typed) : own;
  if (!('held' in claim) || !claim.held) return claim;
  const { path } = claim.held;
  if (standing.boundaries.some((boundary) => isInside(boundary, path))) return { path };
  // The plan knows the boundaries as they were when the run began.
  return matchesAny((await runtime.roster.get(task.owner))?.gained ?? [], path) ? { path } : claim;
}

function wordOn({ task }: TaskStep, standing: Standing, { path, by }: Held): ReturnType<typeof rulingOn> {
  return rulingOn(standing.answers, { path, from: by, to: task.owner }, standing.isReviewed);
}

async function standingOf({ runtime, plan, order, task, boundary }: TaskStep): Promise<Standing> {
  const { mission } = plan.stored;
  const isReviewed = (of: Task, { settings }: Plan): boolean => reviewerAgent(of, settings, true) !== undefined;
  if (!mission) return { boundaries: [boundary], answers: order.answers, isReviewed: isReviewed(task, plan) };
  const whole = await runtime.plans.get(mission.plan);
  const kin = await Promise.all([
    taskState(runtime, whole, mission.index),
    ...plan.tasks.map((_, index) => taskState(runtime, plan, index)),
  ]);
  const gained = kin.flatMap((each) => each?.paths ?? []);
  return {
    boundaries: [boundary, widenedBoundary(whole, mission.index, gained)],
    answers: [...kin.flatMap((each) => each?.answers ?? []), ...order.answers],
    isReviewed: isReviewed(whole.task(mission.index), whole),
  };
}
