// What a person can do to a run. Each act checks that it fits, says it to the machine concerned, and lets the run go on.
import { userInfo } from 'node:os';
import type { Identity } from '../../actors/identity.js';
import { TroupeError } from '../../common/errors.js';
import type { Budget } from '../../contract/model.js';
import { nameSome } from '../../evidence/caps.js';
import type { Hold } from '../../machines/events.js';
import { parts } from '../../machines/plan.js';
import type { AdmissionMail, AssignmentMail, RunMail } from '../../machines/protocol.js';
import { type RunReport, runReport } from '../../views/run-report.js';
import { everyTask, type RunView, type TaskView } from '../../views/run-view.js';
import { taskNamed } from '../../views/task-named.js';
import type { Crew } from '../crew.js';
import { isDriven } from '../reading.js';
import type { TaskFunction } from '../step/function-worker.js';
import { currentView, drive, type WaitOptions } from './drive.js';
import { steerGoal } from './steer-goal.js';

/** These hold for the run from now on. */
export interface RunLimits {
  budget?: Budget;
  concurrency?: number;
}

export interface SteerOptions extends WaitOptions, RunLimits {
  /** The default is the latest run. */
  run?: string;
  /** Approves, unseen, the plan of a goal or an amendment that is being planned. */
  yes?: boolean;
  /** The functions of the run's function tasks, by task id, for a run that another process started. */
  functions?: Readonly<Record<string, TaskFunction>>;
}

export interface ApproveOptions extends SteerOptions {
  /** For a side effect that was cut off: it did happen, so it is only checked. */
  done?: boolean;
  /** For a project check that is red on the base: a narrower command, or its JUnit report, to use for this run. */
  narrow?: string;
  junit?: string;
}

type Letter = [to: Identity, mail: AssignmentMail | RunMail | AdmissionMail];

export async function resume(crew: Crew, options: SteerOptions): Promise<RunReport> {
  const view = await currentView(crew, options.run);
  const ofGoal = await steerGoal(crew, view, undefined, { verb: 'resume' }, options);
  if (ofGoal) return ofGoal;
  const letters: Letter[] = [];
  // With every task accepted, what is left to try again is integration.
  const mayIntegrate = view.state !== 'accepted' && view.tasks.every(({ state }) => state === 'accepted');
  // Items that a map's time limit cut off are taken up again.
  const isCutMap = view.mode?.name === 'map' && view.state === 'failed';
  if (view.waitsFor === 'branch' || mayIntegrate || isCutMap)
    letters.push([parts.run(view.plan), { type: 'run.resume' }]);
  return goOn(crew, view, options, letters);
}

export async function approve(crew: Crew, task: string | undefined, options: ApproveOptions): Promise<RunReport> {
  const view = await currentView(crew, options.run);
  const ofGoal = await steerGoal(crew, view, task, { verb: 'approve' }, options);
  if (ofGoal) return ofGoal;
  if (view.waitsFor === 'baseline' && task === undefined) {
    return goOn(crew, view, options, [
      [parts.run(view.plan), { type: 'baseline.decided', command: options.narrow, junit: options.junit }],
    ]);
  }
  if (isUnapprovedMap(view)) return goOn(crew, view, options, [[parts.run(view.plan), { type: 'run.approve' }]]);
  const waiting = theOneWaiting(view, task, ['approval', 'repeat'], 'approve');
  return goOn(crew, view, options, [[addressee(waiting), { type: 'approve', ...signature(), done: options.done }]]);
}

export async function reject(
  crew: Crew,
  task: string | undefined,
  options: SteerOptions & { reason?: string },
): Promise<RunReport> {
  const view = await currentView(crew, options.run);
  const ofGoal = await steerGoal(crew, view, task, { verb: 'reject', ...signature(), reason: options.reason }, options);
  if (ofGoal) return ofGoal;
  if ((view.waitsFor === 'baseline' && task === undefined) || isUnapprovedMap(view))
    return cancel(crew, undefined, { ...options, run: view.run });
  const waiting = theOneWaiting(view, task, ['approval', 'repeat', 'answer'], 'reject');
  return goOn(crew, view, options, [[addressee(waiting), { type: 'reject', ...signature(), reason: options.reason }]]);
}

export async function answer(crew: Crew, text: string, options: SteerOptions & { task?: string }): Promise<RunReport> {
  const view = await currentView(crew, options.run);
  const ofGoal = await steerGoal(crew, view, options.task, { verb: 'answer', text }, options);
  if (ofGoal) return ofGoal;
  return goOn(crew, view, options, [
    [addressee(theOneWaiting(view, options.task, ['answer'], 'answer')), { type: 'answer', text }],
  ]);
}

/** With no task, all that failed or were cancelled, but no side effect that may have happened. */
export async function retry(
  crew: Crew,
  task: string | undefined,
  options: SteerOptions & { from?: string },
): Promise<RunReport> {
  const view = await currentView(crew, options.run);
  const ofGoal = await steerGoal(crew, view, task, { verb: 'retry' }, options);
  if (ofGoal) return ofGoal;
  const plan = await crew.runtime.plans.get(view.plan);
  const hasEnded = ({ state }: TaskView): boolean =>
    state === 'failed' || state === 'cancelled' || (state === 'blocked' && view.mode?.name === 'delegate');
  const mayHaveHappened = ({ index, attempts }: TaskView): boolean =>
    plan.task(index).sideEffect && (attempts > 0 || plan.legacyOf(index) !== undefined);
  const chosen =
    task === undefined
      ? view.tasks.filter((each) => hasEnded(each) && !mayHaveHappened(each))
      : [taskNamed(view.tasks, task)];
  const [first] = chosen;
  if (!first)
    throw new TroupeError(
      'nothing-to-retry',
      `No task of the run ${view.run} has failed or was cancelled, side effects aside. Name one to repeat it.`,
    );
  if (!hasEnded(first) && first.waitsFor !== 'repeat') {
    const advice =
      first.state === 'blocked'
        ? 'Retry the task that it depends on.'
        : 'Only a task that failed or was cancelled can be retried.';
    throw new TroupeError('cannot-retry', `The task ${first.id} is ${first.state}. ${advice}`);
  }
  if (options.from !== undefined && chosen.length > 1)
    throw new TroupeError('ambiguous', 'Name the task that your fix is for.');
  const from = options.from === undefined ? undefined : await (await crew.runtime.repository()).resolve(options.from);
  return goOn(
    crew,
    view,
    options,
    chosen.map((each) => [addressee(each), { type: 'retry', from }]),
  );
}

export async function cancel(crew: Crew, task: string | undefined, options: SteerOptions): Promise<RunReport> {
  const view = await currentView(crew, options.run);
  const ofGoal = await steerGoal(crew, view, task, { verb: 'cancel', ...signature() }, options);
  if (ofGoal) return ofGoal;
  const reason = `${signature().who} cancelled it.`;
  const named = task === undefined ? undefined : taskNamed(view.tasks, task);
  const state = named?.state ?? view.state;
  if (state === 'accepted' || state === 'failed' || state === 'cancelled') {
    throw new TroupeError(
      'cannot-cancel',
      `${named ? `The task ${named.id}` : `The run ${view.run}`} is already ${state}, so there is nothing to cancel.`,
    );
  }
  const letter: Letter = named
    ? [addressee(named), { type: 'cancel', reason }]
    : [parts.run(view.plan), { type: 'run.cancel', reason }];
  // Said before this host takes the run's jobs, so that none of them starts only to be stopped.
  await post(crew, view.run, [letter]);
  if (!named || !(await isDriven(crew.session, view.run))) return drive(crew, view.run, options);
  // The rest of the run is in good hands, and may take hours.
  const hasStopped = ({ tasks }: RunView): boolean =>
    /^(accepted|failed|cancelled)$/.test(taskNamed(tasks, named.id).state);
  if (options.wait !== false) await crew.watcher.follow(view.run).until(hasStopped, crew.session.bus.signal);
  return runReport(await currentView(crew, view.run), true);
}

async function goOn(crew: Crew, view: RunView, options: SteerOptions, letters: Letter[]): Promise<RunReport> {
  const { functions } = crew.runtime;
  if (options.functions) functions.set(view.run, new Map(Object.entries(options.functions)));
  const plan = await crew.runtime.plans.get(view.plan);
  const lacking = view.tasks.filter(
    ({ id, index, state }) =>
      state !== 'accepted' && plan.task(index).worker.type === 'function' && !functions.get(view.run)?.has(id),
  );
  if (lacking.length > 0 && !(await isDriven(crew.session, view.run))) {
    const message = `The tasks ${nameSome(lacking.map(({ id }) => id))} are functions, which cannot be stored. Go on from your program, with team.resume({ functions }).`;
    throw new TroupeError('no-function', message);
  }
  return drive(crew, view.run, options, () => post(crew, view.run, [...limitsFor(view, options), ...letters]));
}

export function limitsFor({ plan }: RunView, { budget, concurrency }: RunLimits): Letter[] {
  return budget || concurrency ? [[parts.admission(plan), { type: 'limits.set', budget, concurrency }]] : [];
}

export async function post({ session, host }: Crew, run: string, letters: Letter[]): Promise<void> {
  await Promise.all(letters.map(([to, mail]) => session.sender.send(to, mail)));
  await host.idleAbout(() => run);
}

function isUnapprovedMap({ mode, waitsFor }: RunView): boolean {
  return mode?.name === 'map' && waitsFor === 'approval';
}

function theOneWaiting(view: RunView, id: string | undefined, holds: Hold[], verb: string): TaskView {
  const all = everyTask(view);
  const waiting = all.filter(({ state, waitsFor }) => state === 'waiting' && holds.some((hold) => hold === waitsFor));
  const [first, second] = id === undefined ? waiting : waiting.filter((task) => task.id === id || task.mission === id);
  if (first && (id !== undefined || !second)) return first;
  if (second)
    throw new TroupeError('ambiguous', `Several tasks wait: ${nameSome(waiting.map((task) => task.id))}. Name one.`);
  const subject =
    id === undefined ? `The run ${view.run} has` : `The task ${id} is ${taskNamed(all, id).state}, and has`;
  throw new TroupeError('not-waiting', `${subject} nothing to ${verb}. \`troupe status\` says what it waits for.`);
}

function addressee({ plan, index, owner }: TaskView): Identity {
  return parts.assignment(plan, index, owner);
}

function signature(): { who: string; when: string } {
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
