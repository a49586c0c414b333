import type { Job } from '../../actors/job.js';
import { nameSome } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';
import { boundaryOf, isInside } from '../../contract/paths/boundary.js';
import type { Evidence } from '../../evidence/evidence.js';
import { inertTitle } from '../../forge/text/inert.js';
import type { Plan } from '../../machines/plan.js';
import type { MergeOutcome, Offer } from '../../machines/protocol.js';
import type { QueueOrder } from '../../machines/queue/context.js';
import { nextBatch, unitsOf, unlandedPartners } from '../../machines/queue/groups.js';
import { type Failure, rewriteIn } from '../../machines/step.js';
import { CommandFailure } from '../../workspace/lease.js';
import type { Repository } from '../../workspace/workspace.js';
import { JobWorkspace } from '../shared/job-workspace.js';
import { addWork, takeNext } from '../shared/joint-work.js';
import type { Runtime } from '../shared/runtime.js';
import { brief, checkAgain, failureIn } from '../shared/task-checks.js';
import { wholeRun } from '../shared/whole-run.js';
import { blameGroup } from './blame-group.js';
import { checkWhole } from './integrate.js';
import { tellLenders } from './tell-lenders.js';

// A batch's evidence comes back in one message.
const CHECKS_PER_BATCH = 120;

interface Candidate {
  head: string;
  merged: (Offer & { landsAs: string | null })[];
  /** What kept the next offer out, and whose offer that was. */
  conflict?: { index: number; paths: string[] };
}

/** Puts offered changes on the head, one commit each, and checks the result. It moves no ref. */
export async function merge(runtime: Runtime, job: Job<QueueOrder<'merge'>>): Promise<MergeOutcome> {
  const order = job.input;
  const plan = await runtime.plans.get(order.plan);
  const repository = await runtime.repository();
  return JobWorkspace.lendFor(runtime, plan, job, async (workspace) => {
    const candidate = await buildCandidate(plan, repository, workspace, order);
    const { head, merged, conflict } = candidate;
    if (conflict && merged.length === 0) {
      const isJoined = unlandedPartners(plan, order.accepted, conflict.index).length > 0;
      const other = `work that was accepted meanwhile${isJoined ? ' or that it lands with' : ''}`;
      const failure = { reason: `It conflicts with ${other}, in ${nameSome(conflict.paths)}.`, evidence: [] };
      // Within a group no landing comes between two conflicts, so nothing but the ladder would end them.
      const overtaken = !isJoined || (await conflictsWithHead(workspace, order, conflict.index));
      return { ...refusal(order, candidate, { ...failure, overtaken }), blamed: [{ index: conflict.index }] };
    }
    const check = (): Promise<MergeOutcome> => checkCandidate(plan, repository, workspace, order, candidate);
    if (!order.isLast || merged.length < order.offers.length) return check();

    // This head will be the run's result, so its check is the integration's too.
    const installed = await (await wholeRun(workspace, plan, order)).install.check(head);
    const outcome = installed.every(({ passed }) => passed) ? await check() : undefined;
    if (outcome && !outcome.failure) {
      const whole = await checkWhole(runtime, plan, workspace, { ...order, head, name: job.name });
      return 'clause' in whole ? outcome : { ...outcome, integration: whole };
    }
    if (outcome && (installed.length === 0 || rewriteIn(outcome.failure?.evidence ?? []))) return outcome;
    // What only a fresh install shows may be an earlier task's fault. Integration finds out whose.
    await workspace.useCleanRoom(undefined);
    return check();
  });
}

async function conflictsWithHead(workspace: JobWorkspace, order: QueueOrder<'merge'>, index: number): Promise<boolean> {
  const { commit = order.head } = order.offers.find((offer) => offer.index === index) ?? {};
  return (await workspace.combine(order.head, commit)).conflicts.length > 0;
}

/** Where the candidate is one group and fails, it also says which of its tasks are to blame. */
async function checkCandidate(
  plan: Plan,
  repository: Repository,
  workspace: JobWorkspace,
  order: QueueOrder<'merge'>,
  candidate: Candidate,
): Promise<MergeOutcome> {
  const unit = nextBatch(plan, order.accepted, order.offers, 1);
  const isOneGroup = unit.length > 1 && unit.length === candidate.merged.length;
  const { checked, ...outcome } = await runChecks(plan, repository, workspace, order, candidate).catch(
    (error: unknown): Checked => {
      // The group's work is built for the first time here.
      if (!isOneGroup || !(error instanceof CommandFailure)) throw error;
      return refusal(order, candidate, { reason: error.message, evidence: [] });
    },
  );
  if (!isOneGroup || !outcome.failure) return outcome;
  const group = { head: order.head, joint: candidate.head, unit };
  return { ...outcome, blamed: await blameGroup(plan, repository, group, outcome.failure, checked) };
}

/** `checked` is the task whose own check failed. */
type Checked = MergeOutcome & { checked?: number };

async function runChecks(
  plan: Plan,
  repository: Repository,
  workspace: JobWorkspace,
  order: QueueOrder<'merge'>,
  candidate: Candidate,
): Promise<Checked> {
  const { head, merged } = candidate;
  const change = { since: order.head };
  const tree = await repository.treeOf(head);
  const landed: MergeOutcome['landed'] = [];
  for (const { index, commit, landsAs } of merged) {
    const task = plan.task(index);
    // The checks of a group's tasks have not run yet, so this is also where a fault is reproduced.
    const isJoined = unlandedPartners(plan, order.accepted, index).length > 0;
    const isChecked = !isJoined && (await repository.treeOf(commit)) === tree;
    const evidence = isChecked
      ? []
      : await checkAgain(workspace, head, task, change, isJoined ? order.head : undefined);
    const failure = failureIn(
      evidence,
      isJoined
        ? `With the work of its whole group, a check of ${task.id} fails`
        : 'Merged with the accepted work, it fails its own check',
    );
    if (failure) return { ...refusal(order, candidate, failure), checked: index };
    landed.push({ index, commit: landsAs, evidence: brief(evidence) });
  }

  const shared: Evidence[] = await workspace.checkProject(head, order.standards.checks, order.standards, change);
  const failure = failureIn(shared, "Merged with the accepted work, it fails the project's check");
  if (failure) return refusal(order, candidate, failure);
  for (const index of await touchedTasks(plan, repository, order, head)) {
    const evidence = await checkAgain(workspace, head, plan.task(index), change);
    const broken = failureIn(evidence, `It breaks the accepted task ${plan.task(index).id}`);
    if (broken) return refusal(order, candidate, broken);
    shared.push(...evidence.filter((item) => !shared.includes(item)));
  }
  return { tried: merged.length, head, landed, shared: brief(shared.slice(0, CHECKS_PER_BATCH / 2)) };
}

function refusal({ head }: QueueOrder<'merge'>, { merged }: Candidate, failure: Failure): MergeOutcome {
  return { tried: Math.max(merged.length, 1), failure, head, landed: [], shared: [] };
}

/** Stops before a change or a group that conflicts: it gets a turn of its own once those before it are settled. */
async function buildCandidate(
  plan: Plan,
  repository: Repository,
  workspace: JobWorkspace,
  order: QueueOrder<'merge'>,
): Promise<Candidate> {
  let candidate: Candidate = { head: order.head, merged: [] };
  let tree = await repository.treeOf(order.head);
  let checks = 0;
  for (const unit of unitsOf(plan, order.accepted, order.offers)) {
    for (const { index } of unit) checks += plan.task(index).checks.length + plan.task(index).outputs.length;
    if (candidate.merged.length > 0 && checks > CHECKS_PER_BATCH) break;
    let { head } = candidate;
    const merged: Candidate['merged'] = [];
    for (const left = [...unit]; ; ) {
      const offer = await takeNext(repository, head, left);
      if (!offer) break;
      const combined = await addWork(repository, workspace, head, offer.commit);
      if (combined.conflicts.length > 0)
        return { ...candidate, conflict: { index: offer.index, paths: combined.conflicts } };
      const message = commitMessage(plan, offer.index, unit);
      const landsAs = combined.tree === tree ? null : await repository.commit(combined.tree, [head], message);
      merged.push({ ...offer, landsAs });
      head = landsAs ?? head;
      tree = combined.tree;
    }
    candidate = { head, merged: [...candidate.merged, ...merged] };
  }
  return candidate;
}

async function touchedTasks(
  plan: Plan,
  repository: Repository,
  { head: before, accepted, offers }: QueueOrder<'merge'>,
  head: string,
): Promise<number[]> {
  const others = accepted.filter((index) => !offers.some((offer) => offer.index === index));
  if (others.length === 0) return [];
  const changes = await repository.changes(before, head);
  return others.filter((index) => {
    const boundary = boundaryOf(plan.task(index));
    return changes.some(({ path }) => isInside(boundary, path));
  });
}

function commitMessage(plan: Plan, index: number, unit: readonly Offer[]): string {
  const { id, owner, description } = plan.task(index);
  const written = isPersonsOwn(plan, index) ? printableLine : inertTitle;
  const headline = [...printableLine(description.trim().split('\n')[0] ?? '')];
  const subject = headline.length > 72 ? `${headline.slice(0, 71).join('')}…` : headline.join('');
  const partners = unit.flatMap((other) =>
    other.index === index ? [] : `Troupe-Lands-With: ${plan.task(other.index).id}`,
  );
  const trailers = [`Troupe-Task: ${id}`, ...partners, `Troupe-Owner: ${owner}`, `Troupe-Run: ${plan.run}`].map(
    written,
  );
  return `${written(subject || id)}\n\n${trailers.join('\n')}\n`;
}

/** Whether a task's words are from a contract that a person wrote. Pushed, another's must close and mention nothing. */
function isPersonsOwn(plan: Plan, index: number): boolean {
  const { aim, mission, mode } = plan.stored;
  return !(aim?.goal || aim?.changes.length || mission || mode || plan.task(index).feedback);
}

/** Moves a plan's ref to where its queue has decided. Doing it twice is doing it once. */
export async function publish(runtime: Runtime, { input }: Job<QueueOrder<'publish'>>): Promise<{ refusal?: string }> {
  const plan = await runtime.plans.get(input.plan);
  const { git } = plan.stored;
  const result = git && (await (await runtime.repository()).moveRef(git.ref, input.from, input.head));
  if (result && !result.moved) return { refusal: result.why };
  // A landing does not fail for want of a note.
  await tellLenders(runtime, plan).catch(() => {});
  return {};
}
