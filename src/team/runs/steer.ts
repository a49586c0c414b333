// Carries a person's act to the machines that it concerns, and lets the run go on. `machines/steering` says what it means.

import { userInfo } from 'node:os';
import { askRouter } from '../../actors/ask-router.js';
import { nameSome } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import { taskNamed } from '../../common/task-named.js';
import type { Budget } from '../../contract/model.js';
import type { TaskFunction } from '../../jobs/shared/task-function.js';
import { escortOf } from '../../machines/escort/protocol.js';
import type { Act, ActOptions, Request, Stood } from '../../machines/steering/act.js';
import { forBroken, needsRestart } from '../../machines/steering/broken.js';
import { forEscort } from '../../machines/steering/escort.js';
import { forGoal } from '../../machines/steering/goal.js';
import {
  endedBy,
  isOver,
  type Letter,
  lettersFor,
  limitsFor,
  requireAsItStood,
  triesBaseAgain,
  warningFor,
} from '../../machines/steering/plan.js';
import { isDriven, runWith } from '../../store/runs.js';
import { type RunReport, runReport } from '../../views/run-report.js';
import type { RunView } from '../../views/run-view.js';
import { statusOf } from '../../views/status.js';
import type { Hosting } from '../hosting.js';
import { resumeTeam } from '../limits.js';
import { checkOptions } from '../options.js';
import { currentView, drive, viewAfter, type WaitOptions } from './drive.js';
import { driveGoal, tellGoal } from './drive-goal.js';
import { endAlone } from './end-alone.js';
import { vetBudget } from './new-budget.js';
import { post } from './post.js';

/** These hold for the run from now on. */
export interface RunLimits {
  budget?: Budget;
  concurrency?: number;
}

export interface SteerOptions extends WaitOptions, RunLimits {
  /** The default is the run that has the task, or else the latest. */
  run?: string;
  /** For `approve`, `reject`, `answer` and `retry`: the `waitId` that was read. If that no longer waits, they throw. */
  waitId?: string;
  /** For `resume`: paused providers stay paused. */
  keepPauses?: boolean;
  /** Approves, unseen, the plan of a goal or an amendment that is being planned. */
  yes?: boolean;
  /** The functions of the run's function tasks, by task id, for a run that another process started. */
  functions?: Readonly<Record<string, TaskFunction>>;
  /** @internal For `retry` and `cancel`. If the task or the run stands otherwise, they throw. */
  stood?: Stood;
  /** @internal `budget` is refused unless it is more than the one in force. */
  raises?: boolean;
  /** @internal Hears what cannot be undone about the act, and throws to prevent it. */
  confirm?: (warning: string) => void;
}

export interface ApproveOptions extends SteerOptions {
  /** For a side effect that was cut off: it did happen, so it is only checked. */
  done?: boolean;
  /** For a project check that is red on the base: a narrower command, or its JUnit report, to use for this run. */
  narrow?: string;
  junit?: string;
}

export async function steer(
  hosting: Hosting,
  request: Request,
  options: SteerOptions & ActOptions,
  who?: string,
): Promise<RunReport> {
  checkOptions(options);
  const act: Act = { ...options, ...request, ...signature(), ...(who && { who }) };
  if (act.verb === 'resume') await resumeTeam(hosting, options);
  let view = await currentView(hosting, options.run ?? (await runWith(hosting.session, act.task)));
  if (view.halts?.length) {
    // The cause may be gone by now.
    await askRouter(hosting.session.bus, { unpark: true });
    view = await currentView(hosting, view.run);
  }
  const { run, goal } = view;
  if (act.stood) requireAsItStood(view, statusOf(view, await isDriven(hosting.session, view)), act);
  if (options.budget && !needsRestart(view)) await vetBudget(hosting, view, options.budget, options.raises);
  const ruling = forEscort({ ...view, status: statusOf(view, true) }, act);
  if (ruling) return drive(hosting, run, options, () => post(hosting, run, [[escortOf(run), ruling]]));
  const remedy = forBroken(view, act);
  if (remedy === 'resume')
    return steer(hosting, { verb: 'resume', task: undefined }, { ...options, run, keepPauses: true, stood: undefined });
  if (remedy === 'restart') {
    await takeFunctions(hosting, view, options);
    return (await import('./goal.js')).restart(hosting, view, options);
  }
  if (remedy) {
    const { abandon } = await import('../../jobs/planning/abandon.js');
    return drive(
      hosting,
      run,
      options,
      async () => remedy === 'abandon' && abandon(hosting.runtime, run, `${act.who} cancelled it.`),
    );
  }
  if (goal) {
    const { notices, mail } = forGoal(goal, view, act);
    for (const notice of notices) await tellGoal(hosting, goal, notice);
    if (mail) return driveGoal(hosting, { ...goal, run }, options, mail);
  }

  const mend = triesBaseAgain(view, act) && (await (await import('./mend.js')).takeMend(hosting, view));
  if (mend) {
    await takeFunctions(hosting, view, options);
    return (await import('./goal.js')).restart(hosting, view, options, mend);
  }

  const plan = await hosting.runtime.plans.get(view.plan);
  const letters = await Promise.all(lettersFor(view, plan, act).map((letter) => withCommit(hosting, letter)));
  const warning = warningFor(view, plan, act, letters);
  if (warning) options.confirm?.(warning);
  const ended = endedBy(view, act, letters);
  if (ended && statusOf(view, await isDriven(hosting.session, view)) === 'interrupted')
    return endAlone(hosting, view, ended, [...limitsFor(view, options), ...letters]);
  if (act.verb === 'cancel') return stop(hosting, run, act.task, letters, options);
  if (letters.some(([, { type }]) => type === 'run.reject')) return stop(hosting, run, undefined, letters, options);
  return goOn(hosting, view, letters, options);
}

/** Says these to a run, with the limits that a person has set, and does the work that follows. */
export async function goOn(
  hosting: Hosting,
  view: RunView,
  letters: Letter[],
  options: SteerOptions,
): Promise<RunReport> {
  await takeFunctions(hosting, view, options);
  return drive(hosting, view.run, options, () => post(hosting, view.run, [...limitsFor(view, options), ...letters]));
}

/** A person names a fix by any ref, and a task takes a commit. */
async function withCommit({ runtime }: Hosting, [to, mail]: Letter): Promise<Letter> {
  if (mail.type !== 'retry' || mail.from === undefined) return [to, mail];
  return [to, { ...mail, from: await (await runtime.repository()).resolve(mail.from) }];
}

async function stop(
  hosting: Hosting,
  run: string,
  task: string | undefined,
  letters: Letter[],
  options: WaitOptions,
): Promise<RunReport> {
  // Said before this host takes the run's jobs, so that none of them starts only to be stopped.
  await post(hosting, run, letters);
  if (task === undefined) {
    const report = await drive(hosting, run, options);
    // The cancellation may be what shows that the run is broken.
    const isBroken = report.status === 'failed' && report.waitsFor === 'amendment';
    return isBroken ? steer(hosting, { verb: 'cancel', task }, { ...options, run, stood: undefined }) : report;
  }
  if (!(await isDriven(hosting.session, { run }))) return drive(hosting, run, options);
  // The rest of the run is in good hands, and may take hours.
  const hasStopped = ({ tasks }: RunView): boolean => options.wait === false || isOver(taskNamed(tasks, task));
  return runReport(await viewAfter(hosting, run, hasStopped), true);
}

/** Throws if the run has function tasks that neither this process nor another could do. */
async function takeFunctions(hosting: Hosting, view: RunView, options: SteerOptions): Promise<void> {
  const { functions, plans } = hosting.runtime;
  const plan = await plans.get(view.plan);
  if (options.functions) functions.set(view.run, new Map(Object.entries(options.functions)));
  const lacking = view.tasks.filter(
    ({ id, index, state }) =>
      state !== 'accepted' && plan.task(index).worker.type === 'function' && !functions.get(view.run)?.has(id),
  );
  if (lacking.length > 0 && !(await isDriven(hosting.session, { run: view.run }))) {
    const message = `The tasks ${nameSome(lacking.map(({ id }) => id))} are functions, which cannot be stored. Go on from your program, with team.resume({ functions }).`;
    throw new TroupeError('no-function', message);
  }
}

export function signature(): { who: string; when: string } {
  return { who: process.env.USER || process.env.LOGNAME || userName(), when: new Date().toISOString() };
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // In a container the user may have no name.
    return 'A person';
  }
}
