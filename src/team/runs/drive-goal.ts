// Takes a goal, or an amendment, as far as it goes without a person.

import { TroupeError } from '../../common/errors.js';
import type { GoalMail } from '../../machines/goal/protocol.js';
import { parts } from '../../machines/plan.js';
import type { RunReport } from '../../views/run-report.js';
import type { GoalView, RunView } from '../../views/run-view.js';
import type { Hosting } from '../hosting.js';
import { reportOn } from '../reading.js';
import { drive, viewAfter, type WaitOptions, waitFor } from './drive.js';
import { post } from './post.js';

type Target = Pick<GoalView, 'plan' | 'yields'>;

export function tellGoal(hosting: Hosting, { plan }: Target, mail: GoalMail): Promise<void> {
  return post(hosting, plan, [[parts.goal(plan), mail]]);
}

/** Does a goal's planning on this host until it needs a person, and then the work of its plan if that is approved. */
export async function driveGoal(
  hosting: Hosting,
  target: Target & { run: string },
  options: WaitOptions,
  mail: GoalMail,
): Promise<RunReport> {
  await hosting.watcher.follow(target.run).current();
  const begin = (): Promise<void> => tellGoal(hosting, target, mail).then(() => hosting.host.jobs.drive(target.yields));
  return waitFor(hosting, target.run, options, begin, () => afterPlanning(hosting, target));
}

async function afterPlanning(hosting: Hosting, { run, plan, yields }: Target & { run: string }): Promise<RunReport> {
  const view = await viewAfter(hosting, run, ({ goal }) => goal?.plan !== plan || goal.state !== 'planning');
  const { goal } = view;
  if (goal?.amends) await hosting.host.jobs.stopDriving(yields);
  const isApproved = goal?.state === 'launching' || goal?.state === 'approved';
  const report = isApproved || !goal?.amends ? await drive(hosting, run, {}) : await standing(hosting, view);
  if (yields !== run && !goal?.amends) await hosting.host.jobs.stopDriving(yields);
  if (report.goal?.amends && report.goal.state === 'failed')
    throw new TroupeError('amend-failed', `The run ${run} was not amended. ${report.goal.reason}`);
  return report;
}

/** The run's work is not this command's, so it does not wait for it. */
async function standing({ session }: Hosting, view: RunView): Promise<RunReport> {
  const report = await reportOn(session, view);
  return view.goal?.state === 'waiting' ? { ...report, status: 'waiting', waitsFor: view.goal.waitsFor } : report;
}
