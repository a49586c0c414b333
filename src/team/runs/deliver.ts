import { shortHash } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import { parts } from '../../machines/plan.js';
import { queueState, requireRecords } from '../../store/machine-state.js';
import { type RunReport, runReport } from '../../views/run-report.js';
import type { RunView } from '../../views/run-view.js';
import { type OwnWork, readOwnWork } from '../../workspace/branch-line.js';
import { configuredHooks, usersHooks } from '../../workspace/hooks.js';
import { footingFor, listLeftOut } from '../../workspace/own-work.js';
import { standInFor } from '../../workspace/stand-in.js';
import { type AppliedCommit, commitsToApply } from '../../workspace/tidy.js';
import type { Repository } from '../../workspace/workspace.js';
import type { Hosting } from '../hosting.js';
import { checkOptions } from '../options.js';
import { hasWork } from './delivery.js';
import { currentView, type WaitOptions } from './drive.js';
import { goOn, type RunLimits } from './steer.js';

export interface DeliverOptions extends Pick<WaitOptions, 'onEvent'>, RunLimits {
  run?: string;
  /** @internal The run's head, and the branch to apply it to, as a person saw them. If either has changed, it throws. */
  seen?: { head: string; onto?: string | null };
}

export interface Applied extends RunReport {
  /** Whether the run's work is now in the current branch. */
  applied: boolean;
  /** What this call added to the current branch, oldest first. */
  commits: AppliedCommit[];
}

type Deliverable = RunView & { base: string; head: string };

/** Merges the current branch into the run's, and checks it all again. */
export async function update(hosting: Hosting, options: DeliverOptions): Promise<RunReport> {
  const view = await deliverable(hosting, options);
  const repository = await hosting.runtime.repository();
  return updateTo(hosting, view, await usersHead(repository), options);
}

/** Brings a run's own work to the current branch. Only a tree that was checked is ever delivered. */
export async function apply(hosting: Hosting, options: DeliverOptions): Promise<Applied> {
  const { runtime, session } = hosting;
  const view = await deliverable(hosting, options);
  const repository = await runtime.repository();
  const workUpTo = (head: string): Promise<OwnWork> => readOwnWork(repository, view.run, view.base, head);
  const onto = options.seen?.onto;
  if (onto !== undefined && onto !== (await repository.currentBranch()))
    throw new TroupeError(
      'outdated',
      `Your checkout has left ${onto ?? 'its commit'}, so nothing was applied. Look again.`,
    );
  if (await repository.mendCheckout())
    session.notify('An earlier `apply` was cut off. What it had written to your checkout was taken back.');
  const isThere =
    view.state === 'accepted' &&
    (await hasWork(repository, await workUpTo(view.head), await repository.resolve('HEAD')));
  if (isThere) return { ...runReport(view, true), applied: true, commits: [] };

  const from = await usersHead(repository);
  const report = await updateTo(hosting, view, from, options);
  if (report.status !== 'accepted' || !report.head) return { ...report, applied: false, commits: [] };
  const commits = await commitsToApply(repository, await workUpTo(report.head), from);
  const last = commits.at(-1);
  if (!last) return { ...report, applied: true, commits };
  const hooks = [
    ...new Set([...configuredHooks(repository), ...(await usersHooks(repository))].map(({ name }) => name)),
  ];
  await repository.fastForward(last.commit, { from, signal: session.bus.signal });
  if (hooks.length > 0) session.notify(`Your git hooks (${hooks.join(', ')}) were not run by \`apply\`.`);
  return { ...report, applied: true, commits };
}

async function usersHead(repository: Repository): Promise<string> {
  const underWay = await repository.underWay();
  if (!underWay) return repository.resolve('HEAD');
  const message = `Your checkout is in the middle of \`git ${underWay}\`, so nothing was changed. End that, and try again.`;
  throw new TroupeError('git-under-way', message);
}

async function updateTo(
  hosting: Hosting,
  view: Deliverable,
  commit: string,
  options: DeliverOptions,
): Promise<RunReport> {
  const { runtime, session } = hosting;
  if (view.pullRequest?.state === 'merged') throw wasMerged(view);
  const repository = await runtime.repository();
  const workUpTo = (head: string): Promise<OwnWork> => readOwnWork(repository, view.run, view.base, head);
  const isUpToDate = async (head: string): Promise<boolean> =>
    (await footingFor(repository, await workUpTo(head), commit)) === commit;
  if (view.state === 'accepted' && (await isUpToDate(view.head))) return runReport(view, true);
  const plan = await runtime.plans.get(view.plan);
  await requireRecords(runtime, plan);
  // The branch does not show a merge that failed its checks.
  const { head } = await queueState(runtime, plan);
  // Only other commits are a reason to try again.
  if (view.tasks.some(({ state }) => state === 'failed') && (await isUpToDate(head))) throw notAccepted(view);
  // These throw, while the run is as it was, where the two share no history or its work needs commits that are gone.
  await repository.mergeBase(commit, view.head);
  const work = await workUpTo(head);
  await standInFor(repository, work, commit);
  const leftOut = await listLeftOut(repository, work, commit);
  if (leftOut.length > 0)
    session.notify(
      ['The run stood on commits that your branch does not have. They are left out:', ...leftOut].join('\n'),
    );
  const report = await goOn(hosting, view, [[parts.run(view.plan), { type: 'run.update', commit }]], {
    ...options,
    wait: true,
    holdsComments: true,
  });
  if (report.status !== 'accepted' || (await isUpToDate(report.head ?? view.head))) return report;
  const { updateFailure = 'Try again.' } = await queueState(runtime, plan);
  const message = `${commit.slice(0, 7)} could not be merged into ${view.branch}. ${updateFailure}`;
  throw new TroupeError('update-failed', message);
}

/** The view of a run whose tasks have all landed. Throws for any other. */
export async function deliverable(hosting: Hosting, options: DeliverOptions): Promise<Deliverable> {
  checkOptions(options);
  const view = await currentView(hosting, options.run);
  requireSeen(view, options);
  const { base, head, branch, state, tasks } = view;
  if (!base || !head || !branch)
    throw new TroupeError('no-branch', `The run ${view.run} changed no files, so it has no branch.`);
  const haveLanded = tasks.every((task) => task.state === 'accepted' || (task.state === 'failed' && task.commit));
  if ((state !== 'accepted' && state !== 'failed') || !haveLanded) throw notAccepted(view);
  const actual = await (await hosting.runtime.repository()).readRef(`refs/heads/${branch}`);
  if (actual === undefined || actual === head) return { ...view, base, head };
  const advice = `Put it back with \`git branch -f ${branch} ${shortHash(head)}\`, after keeping those commits on a branch of your own`;
  throw new TroupeError('branch-moved', `${branch} has been moved to a commit that was not checked. ${advice}.`);
}

/** @internal */
export function requireSeen({ head }: RunView, { seen }: DeliverOptions): void {
  if (seen && seen.head !== head)
    throw new TroupeError(
      'outdated',
      "The run's change is no longer the one that you saw, so nothing was done. Read it again.",
    );
}

function wasMerged({ run }: RunView): TroupeError {
  const message = `The pull request of the run ${run} is merged, so nothing was changed. \`git pull\` on its base branch brings you its work.`;
  return new TroupeError('needs-commits', message);
}

function notAccepted({ run }: RunView): TroupeError {
  return new TroupeError(
    'not-accepted',
    `The run ${run} is not accepted, so it cannot be delivered. \`troupe status\` says what is missing. If you have mended that, go on with \`troupe resume ${run}\`.`,
  );
}
