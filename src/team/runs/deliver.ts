import { shortHash } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import { parts } from '../../machines/plan.js';
import { queueState, requireRecords } from '../../store/machine-state.js';
import { type RunReport, runReport } from '../../views/run-report.js';
import type { RunView } from '../../views/run-view.js';
import type { Hosting } from '../hosting.js';
import { checkOptions } from '../options.js';
import { currentView, type WaitOptions } from './drive.js';
import { goOn, type RunLimits } from './steer.js';

export interface DeliverOptions extends Pick<WaitOptions, 'onEvent'>, RunLimits {
  run?: string;
}

export interface Applied extends RunReport {
  /** Whether the run's head is now in the current branch. */
  applied: boolean;
}

/** Merges the current branch into the run's, and checks it all again. */
export async function update(hosting: Hosting, options: DeliverOptions): Promise<RunReport> {
  const { runtime } = hosting;
  const view = await deliverable(hosting, options);
  const repository = await runtime.repository();
  const underWay = await repository.underWay();
  if (underWay) {
    const message = `Your checkout is in the middle of \`git ${underWay}\`, so nothing was changed. End that, and try again.`;
    throw new TroupeError('git-under-way', message);
  }
  const commit = await repository.resolve('HEAD');
  if (view.state === 'accepted' && (await repository.isAncestor(commit, view.head))) return runReport(view, true);
  const plan = await runtime.plans.get(view.plan);
  await requireRecords(runtime, plan);
  if (view.tasks.some(({ state }) => state === 'failed')) {
    // Only new commits are a reason to try again. The branch does not show a merge that failed its checks.
    const { head } = await queueState(runtime, plan);
    if (await repository.isAncestor(commit, head)) throw notAccepted(view);
  }
  // It throws where the two share no history.
  await repository.mergeBase(commit, view.head);
  const report = await goOn(hosting, view, [[parts.run(view.plan), { type: 'run.update', commit }]], {
    ...options,
    wait: true,
  });
  if (report.status !== 'accepted' || (await repository.isAncestor(commit, report.head ?? ''))) return report;
  const { updateFailure = 'Try again.' } = await queueState(runtime, plan);
  const message = `${commit.slice(0, 7)} could not be merged into ${view.branch}. ${updateFailure}`;
  throw new TroupeError('update-failed', message);
}

/** Brings a run's result to the current branch. Only a tree that was checked is ever delivered. */
export async function apply(hosting: Hosting, options: DeliverOptions): Promise<Applied> {
  const view = await deliverable(hosting, options);
  const repository = await hosting.runtime.repository();
  const isThere =
    view.state === 'accepted' && (await repository.isAncestor(view.head, await repository.resolve('HEAD')));
  if (isThere) return { ...runReport(view, true), applied: true };
  const report = await update(hosting, { ...options, run: view.run });
  if (report.status !== 'accepted' || !report.head) return { ...report, applied: false };
  await repository.fastForward(report.head);
  return { ...report, applied: true };
}

async function deliverable(hosting: Hosting, options: DeliverOptions): Promise<RunView & { head: string }> {
  checkOptions(options);
  const view = await currentView(hosting, options.run);
  const { head, branch, state, tasks } = view;
  if (!head || !branch)
    throw new TroupeError('no-branch', `The run ${view.run} changed no files, so it has no branch.`);
  const haveLanded = tasks.every((task) => task.state === 'accepted' || (task.state === 'failed' && task.commit));
  if ((state !== 'accepted' && state !== 'failed') || !haveLanded) throw notAccepted(view);
  const actual = await (await hosting.runtime.repository()).readRef(`refs/heads/${branch}`);
  if (actual === undefined || actual === head) return { ...view, head };
  const advice = `Put it back with \`git branch -f ${branch} ${shortHash(head)}\`, after keeping those commits on a branch of your own`;
  throw new TroupeError('branch-moved', `${branch} has been moved to a commit that was not checked. ${advice}.`);
}

function notAccepted({ run }: RunView): TroupeError {
  return new TroupeError(
    'not-accepted',
    `The run ${run} is not accepted, so it cannot be delivered. \`troupe status\` says what is missing. If you have mended that, go on with \`troupe resume ${run}\`.`,
  );
}
