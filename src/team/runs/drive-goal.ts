// Takes a goal, or an amendment, as far as it goes without a person.

import { TroupeError } from '../../common/errors.js';
import type { GoalMail } from '../../machines/goal/protocol.js';
import { parts } from '../../machines/plan.js';
import { type RunReport, runReport } from '../../views/run-report.js';
import type { GoalView, RunView } from '../../views/run-view.js';
import type { Hosting } from '../hosting.js';
import { reportOn } from '../reading.js';
import { currentView, drive, type WaitOptions } from './drive.js';
import { post } from './post.js';

type Target = Pick<GoalView, 'plan' | 'yields'>;

export function tellGoal(hosting: Hosting, { plan }: Target, mail: GoalMail): Promise<void> {
  return post(hosting, plan, [[parts.goal(plan), mail]]);
}

/** Does a goal's planning on this host until it needs a person, and then the work of its plan if that is approved. */
export async function driveGoal(
  hosting: Hosting,
  target: Target & { run: string },
  { wait = true, onEvent }: WaitOptions,
  mail: GoalMail,
): Promise<RunReport> {
  const follower = hosting.watcher.follow(target.run);
  await follower.current();
  if (onEvent) follower.on('event', onEvent);
  const told = tellGoal(hosting, target, mail).then(() => hosting.host.jobs.drive(target.yields));
  const rested = told.then(() => untilRest(hosting, target)).finally(() => onEvent && follower.off('event', onEvent));
  if (wait) return rested;
  rested.catch(() => {});
  await told;
  return runReport(await currentView(hosting, target.run), true);
}

async function untilRest(hosting: Hosting, { run, plan, yields }: Target & { run: string }): Promise<RunReport> {
  const { host, watcher, session } = hosting;
  const isPlanned = ({ goal }: RunView): boolean => goal?.plan !== plan || goal.state !== 'planning';
  await currentView(hosting, run);
  await watcher.follow(run).until(isPlanned, session.bus.signal);
  const view = await currentView(hosting, run);
  const { goal } = view;
  if (goal?.amends) await host.jobs.stopDriving(yields);
  const isApproved = goal?.state === 'launching' || goal?.state === 'approved';
  const report = isApproved || !goal?.amends ? await drive(hosting, run, {}) : await standing(hosting, view);
  if (report.goal?.amends && report.goal.state === 'failed')
    throw new TroupeError('amend-failed', `The run ${run} was not amended. ${report.goal.reason}`);
  return report;
}

/** The run's work is not this command's, so it does not wait for it. */
async function standing({ session }: Hosting, view: RunView): Promise<RunReport> {
  const report = await reportOn(session, view);
  return view.goal?.state === 'waiting' ? { ...report, status: 'waiting', waitsFor: view.goal.waitsFor } : report;
}
