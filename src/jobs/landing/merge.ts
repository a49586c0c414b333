import type { Job } from '../../actors/job.js';
import { nameSome } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';
import { boundaryOf, isInside } from '../../contract/paths/boundary.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { Plan } from '../../machines/plan.js';
import type { MergeOutcome, Offer } from '../../machines/protocol.js';
import type { QueueOrder } from '../../machines/queue/context.js';
import { type Failure, rewriteIn } from '../../machines/step.js';
import type { Repository } from '../../workspace/workspace.js';
import { JobWorkspace } from '../shared/job-workspace.js';
import type { Runtime } from '../shared/runtime.js';
import { brief, checkAgain, failureIn } from '../shared/task-checks.js';
import { wholeRun } from '../shared/whole-run.js';
import { checkWhole } from './integrate.js';

// A batch's evidence comes back in one message.
const CHECKS_PER_BATCH = 120;

interface Candidate {
  head: string;
  merged: (Offer & { landsAs: string | null })[];
  conflicts: string[];
}

/** Puts offered changes on the head, one commit each, and checks the result. It moves no ref. */
export async function merge(runtime: Runtime, job: Job<QueueOrder<'merge'>>): Promise<MergeOutcome> {
  const order = job.input;
  const plan = await runtime.plans.get(order.plan);
  const repository = await runtime.repository();
  return JobWorkspace.lendFor(runtime, plan, job, async (workspace) => {
    const candidate = await buildCandidate(plan, repository, workspace, order);
    const { head, merged, conflicts } = candidate;
    if (merged.length === 0) {
      const reason = `It conflicts with work that was accepted meanwhile, in ${nameSome(conflicts)}.`;
      return refusal(order, candidate, { reason, evidence: [], overtaken: true });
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

async function checkCandidate(
  plan: Plan,
  repository: Repository,
  workspace: JobWorkspace,
  order: QueueOrder<'merge'>,
  candidate: Candidate,
): Promise<MergeOutcome> {
  const { head, merged } = candidate;
  const change = { since: order.head };
  const tree = await repository.treeOf(head);
  const landed: MergeOutcome['landed'] = [];
  for (const { index, commit, landsAs } of merged) {
    const isChecked = (await repository.treeOf(commit)) === tree;
    const evidence = isChecked ? [] : await checkAgain(workspace, head, plan.task(index), change);
    const failure = failureIn(evidence, 'Merged with the accepted work, it fails its own check');
    if (failure) return refusal(order, candidate, failure);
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

/** Stops before a change that conflicts: it gets a turn of its own once those before it are settled. */
async function buildCandidate(
  plan: Plan,
  repository: Repository,
  workspace: JobWorkspace,
  order: QueueOrder<'merge'>,
): Promise<Candidate> {
  const candidate: Candidate = { head: order.head, merged: [], conflicts: [] };
  let tree = await repository.treeOf(order.head);
  let checks = 0;
  for (const offer of order.offers) {
    const task = plan.task(offer.index);
    checks += task.checks.length + task.outputs.length;
    if (candidate.merged.length > 0 && checks > CHECKS_PER_BATCH) break;
    const combined = await workspace.combine(candidate.head, offer.commit);
    if (combined.conflicts.length > 0) return { ...candidate, conflicts: combined.conflicts };
    const landsAs =
      combined.tree === tree
        ? null
        : await repository.commit(combined.tree, [candidate.head], commitMessage(plan, offer.index));
    candidate.merged.push({ ...offer, landsAs });
    candidate.head = landsAs ?? candidate.head;
    tree = combined.tree;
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

function commitMessage(plan: Plan, index: number): string {
  const { id, owner, description } = plan.task(index);
  const headline = [...printableLine(description.trim().split('\n')[0] ?? '')];
  const subject = headline.length > 72 ? `${headline.slice(0, 71).join('')}…` : headline.join('');
  const trailers = [`Troupe-Task: ${id}`, `Troupe-Owner: ${owner}`, `Troupe-Run: ${plan.run}`].map(printableLine);
  return `${subject || printableLine(id)}\n\n${trailers.join('\n')}\n`;
}

/** Moves a plan's ref to where its queue has decided. Doing it twice is doing it once. */
export async function publish(runtime: Runtime, { input }: Job<QueueOrder<'publish'>>): Promise<{ refusal?: string }> {
  const { git } = (await runtime.plans.get(input.plan)).stored;
  const result = git && (await (await runtime.repository()).moveRef(git.ref, input.from, input.head));
  return result && !result.moved ? { refusal: result.why } : {};
}
