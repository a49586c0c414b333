// What a person's acts mean while a goal, or an amendment, has no approved plan.
import { TroupeError } from '../../common/errors.js';
import type { GoalMail } from '../../machines/goal/protocol.js';
import { parts } from '../../machines/plan.js';
import { type GoalView, isOpen } from '../../views/goal-view.js';
import { type RunReport, runReport } from '../../views/run-report.js';
import type { RunView } from '../../views/run-view.js';
import type { Crew } from '../crew.js';
import { checkedWords } from '../goals/words.js';
import { reportOn } from '../reading.js';
import { currentView, drive, type WaitOptions } from './drive.js';
import type { SteerOptions } from './steer.js';

export type Act =
  | { verb: 'approve' | 'retry' | 'resume' }
  | { verb: 'answer'; text: string }
  | { verb: 'reject'; who: string; reason: string | undefined }
  | { verb: 'cancel'; who: string };

type Target = Pick<GoalView, 'plan' | 'yields'>;

/** Does the act if it is meant for the run's goal. Resolves with undefined if it is left to the plan in force. */
export async function steerGoal(
  crew: Crew,
  view: RunView,
  task: string | undefined,
  act: Act,
  options: SteerOptions,
): Promise<RunReport | undefined> {
  const { goal, run } = view;
  if (!goal || goal.state === 'approved' || (goal.amends && !isOpen(goal))) return undefined;
  const mail = task === undefined ? mailFor(goal, act, options) : undefined;
  if (goal.amends && (!mail || act.verb === 'retry')) return undefined;
  if (!mail) {
    const subject = task === undefined ? `nothing to ${act.verb}` : 'no task under way, since no plan is approved';
    throw new TroupeError('not-waiting', `The run ${run} has ${subject}. \`troupe status\` says where it stands.`);
  }
  const { budget, concurrency } = options;
  // A goal that waits for a person only notes these, and goes on waiting.
  if ((budget || concurrency) && (mail.type === 'goal.approve' || mail.type === 'goal.answer'))
    await tellGoal(crew, goal, { type: 'goal.resume', budget, concurrency });
  const isAtWork = goal.amends && (view.state === 'running' || view.state === 'waiting');
  if (act.verb !== 'cancel' || !isAtWork) return driveGoal(crew, { ...goal, run }, options, mail);
  await tellGoal(crew, goal, mail);
  return undefined;
}

export async function tellGoal({ session, host }: Crew, { plan }: Target, mail: GoalMail): Promise<void> {
  await session.sender.send(parts.goal(plan), mail);
  await host.idleAbout(() => plan);
}

/** Does a goal's planning on this host until it needs a person, and then the work of its plan if that is approved. */
export async function driveGoal(
  crew: Crew,
  target: Target & { run: string },
  { wait = true, onEvent }: WaitOptions,
  mail: GoalMail,
): Promise<RunReport> {
  const follower = crew.watcher.follow(target.run);
  await follower.current();
  if (onEvent) follower.on('event', onEvent);
  const told = tellGoal(crew, target, mail).then(() => crew.host.jobs.drive(target.yields));
  const rested = told.then(() => untilRest(crew, target)).finally(() => onEvent && follower.off('event', onEvent));
  if (wait) return rested;
  rested.catch(() => {});
  await told;
  return runReport(await currentView(crew, target.run), true);
}

async function untilRest(crew: Crew, { run, plan, yields }: Target & { run: string }): Promise<RunReport> {
  const { host, watcher, session } = crew;
  const isPlanned = ({ goal }: RunView): boolean => goal?.plan !== plan || goal.state !== 'planning';
  await currentView(crew, run);
  await watcher.follow(run).until(isPlanned, session.bus.signal);
  const view = await currentView(crew, run);
  const { goal } = view;
  if (goal?.amends) await host.jobs.stopDriving(yields);
  const isApproved = goal?.state === 'launching' || goal?.state === 'approved';
  const report = isApproved || !goal?.amends ? await drive(crew, run, {}) : await standing(crew, view);
  if (report.goal?.amends && report.goal.state === 'failed')
    throw new TroupeError('amend-failed', `The run ${run} was not amended. ${report.goal.reason}`);
  return report;
}

/** The run's work is not this command's, so it does not wait for it. */
async function standing({ session }: Crew, view: RunView): Promise<RunReport> {
  const report = await reportOn(session, view);
  return view.goal?.state === 'waiting' ? { ...report, status: 'waiting', waitsFor: view.goal.waitsFor } : report;
}

function mailFor(goal: GoalView, act: Act, { yes, budget, concurrency }: SteerOptions): GoalMail | undefined {
  const waitsFor = goal.state === 'waiting' ? goal.waitsFor : undefined;
  const hasAsked = waitsFor === 'approval' || waitsFor === 'answer';
  const answer = (text: string): GoalMail => ({ type: 'goal.answer', text: checkedWords('answer', text), yes });
  switch (act.verb) {
    case 'resume':
      return { type: 'goal.resume', yes, budget, concurrency };
    case 'retry':
      return goal.state === 'failed' ? { type: 'goal.resume', yes, budget, concurrency } : undefined;
    case 'approve':
      return waitsFor === 'approval' ? { type: 'goal.approve' } : undefined;
    case 'answer':
      if (hasAsked && goal.proposal?.byPerson)
        throw new TroupeError('no-planner', 'This amendment is your own contract. Edit it, and amend the run again.');
      return hasAsked ? answer(act.text) : undefined;
    case 'reject':
      if (act.reason && hasAsked && !goal.proposal?.byPerson) return answer(act.reason);
      return waitsFor ? { type: 'goal.cancel', reason: `${act.who} rejected it.` } : undefined;
    case 'cancel':
      return isOpen(goal) ? { type: 'goal.cancel', reason: `${act.who} cancelled it.` } : undefined;
  }
}
