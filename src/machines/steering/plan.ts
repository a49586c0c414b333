// What a person's acts mean to the plan in force: which machine is told what. An act that does not fit is refused.

import type { Identity } from '../../actors/identity.js';
import { nameSome } from '../../common/caps.js';
import { TroupeError } from '../../common/errors.js';
import { taskNamed } from '../../common/task-named.js';
import { type Plan, parts } from '../plan.js';
import type { AdmissionMail, AssignmentMail, RunMail } from '../protocol.js';
import type { Act } from './act.js';
import { everyTask, hasEnded, isCalled, isUnbegun, type Standing, type TaskStanding } from './standing.js';
import { frees, outdated } from './waits.js';
import { checkedSteer, FINAL_REJECTION } from './words.js';

export type Letter = [to: Identity, mail: AssignmentMail | RunMail | AdmissionMail];

export function lettersFor(view: Standing, plan: Plan, act: Act): Letter[] {
  const { task, who, when } = act;
  const run = parts.run(view.plan);
  if (frees(act, 'run', view) && (task === undefined || view.waitsFor === 'approval')) {
    const { waitId } = view;
    if (act.verb === 'reject') return [[run, { type: 'run.reject', reason: `${who} cancelled it.`, waitId }]];
    if (view.waitsFor === 'approval') return [[run, { type: 'run.approve', waitId }]];
    return [[run, { type: 'baseline.decided', command: act.narrow, junit: act.junit, waitId }]];
  }
  if (triesBaseAgain(view, act) && (act.verb === 'resume' || view.waitsFor === 'baseline'))
    return [[run, { type: 'run.resume' }]];
  switch (act.verb) {
    case 'resume': {
      const isPaused = everyTask(view).some(({ waitsFor }) => waitsFor === 'provider');
      const lift: Letter[] = isPaused ? [[parts.admission(view.plan), { type: 'pauses.lifted' }]] : [];
      return mustBeResumed(view) ? [[run, { type: 'run.resume' }], ...lift] : lift;
    }
    case 'approve':
      return [toTask(theOneWaiting(view, act), { type: 'approve', who, when, done: act.done })];
    case 'reject': {
      const waiting = theOneWaiting(view, act);
      const reason = act.reason?.trim();
      if (reason && waiting.waitsFor === 'answer')
        return [toTask(waiting, { type: 'answer', text: `Rejected: ${reason}` })];
      if (reason && waiting.waitsFor === 'approval') checkedSteer(reason, waiting.steers ?? []);
      return [toTask(waiting, { type: 'reject', who, when, reason: act.reason })];
    }
    case 'answer':
      return [toTask(theOneWaiting(view, act), { type: 'answer', text: act.text })];
    case 'retry': {
      const chosen = act.waitId === undefined ? toRetry(view, plan, act) : [theOneWaiting(view, act)];
      // The first stands for the rest, which its group may set going before they are told.
      return chosen.map((each, place) =>
        toTask(each, { type: 'retry', ...(place === 0 && { from: act.from, attempts: act.stood && each.attempts }) }),
      );
    }
    case 'cancel':
      return [cancellation(view, act)];
  }
}

/** Throws if the act was meant for a task or a run that has since moved on. */
export function requireAsItStood(view: Standing, status: string, { task, stood }: Act): void {
  const attempts = task === undefined ? undefined : everyTask(view).find((each) => isCalled(each, task))?.attempts;
  if ((stood?.status ?? status) !== status || (stood?.attempts ?? attempts) !== attempts) throw outdated();
}

/** The task that an act ends, by a cancellation or by a rejection that nothing can act on. */
export function endedBy(view: Standing, act: Act, [letter]: Letter[]): TaskStanding | undefined {
  if (act.verb === 'cancel' && act.task !== undefined) return taskNamed(view.tasks, act.task);
  if (letter?.[1].type !== 'reject') return undefined;
  const task = theOneWaiting(view, act);
  const mayGoOn = task.waitsFor === 'approval' && Boolean(act.reason) && !task.reason?.endsWith(FINAL_REJECTION);
  return mayGoOn || task.waitsFor === 'loan' ? undefined : task;
}

/** What an act would do for good that its words do not say. */
export function warningFor(view: Standing, plan: Plan, act: Act, letters: Letter[]): string | undefined {
  if (act.reason && endedBy(view, act, letters)) return 'Nothing can redo this task, so it fails whatever the reason.';
  if (act.verb !== 'retry' || act.task === undefined || act.waitId !== undefined) return undefined;
  const repeated = toRetry(view, plan, act).find((task) => mayHaveHappened(plan, task));
  return repeated && `${repeated.id} is a side effect, and may have happened already. To retry it is to repeat it.`;
}

function mayHaveHappened(plan: Plan, { index, attempts }: TaskStanding): boolean {
  return plan.task(index).sideEffect && (attempts > 0 || plan.legacyOf(index) !== undefined);
}

/** The task takes it only while it still stands as it does here. */
export function toTask(
  task: TaskStanding,
  mail: Extract<AssignmentMail, { type: 'approve' | 'reject' | 'answer' | 'retry' }>,
): Letter {
  return [addressee(task), { ...mail, waitId: task.waitId }];
}

export function limitsFor({ plan }: Standing, { budget, concurrency }: Pick<Act, 'budget' | 'concurrency'>): Letter[] {
  return budget || concurrency ? [[parts.admission(plan), { type: 'limits.set', budget, concurrency }]] : [];
}

export function isOver({ state }: Standing | TaskStanding): boolean {
  return hasEnded(state);
}

/** Whether the act is for a run that stopped at its base: its checks were red, or it could not be installed or built. */
export function triesBaseAgain({ state, waitsFor, mode, tasks }: Standing, { verb, task, waitId }: Act): boolean {
  if ((verb !== 'resume' && verb !== 'retry') || task !== undefined || waitId !== undefined) return false;
  const hasEnded = state === 'failed' || (state === 'cancelled' && verb === 'retry');
  return waitsFor === 'baseline' || (hasEnded && isUnbegun(tasks) && !mode);
}

function mustBeResumed({ state, waitsFor, mode, tasks }: Standing): boolean {
  // With every task accepted, what is left to try again is integration.
  const mayIntegrate = state !== 'accepted' && tasks.every((task) => task.state === 'accepted');
  // Items that a map's time limit cut off are taken up again.
  const isCutMap = mode?.name === 'map' && state === 'failed';
  return waitsFor === 'branch' || mayIntegrate || isCutMap;
}

function theOneWaiting(view: Standing, act: Act): TaskStanding {
  const { task: id, verb } = act;
  const all = everyTask(view);
  const waiting = all.filter((task) => frees(act, 'task', task));
  const [first, second] = id === undefined ? waiting : waiting.filter((task) => task.id === id || task.mission === id);
  if (first && (id !== undefined || !second)) return first;
  if (act.waitId !== undefined && !all.some(({ waitId }) => waitId === act.waitId)) throw outdated();
  if (second)
    throw new TroupeError('ambiguous', `Several tasks wait: ${nameSome(waiting.map((task) => task.id))}. Name one.`);
  const subject =
    id === undefined ? `The run ${view.run} has` : `The task ${id} is ${taskNamed(all, id).state}, and has`;
  throw new TroupeError('not-waiting', `${subject} nothing to ${verb}. \`troupe status\` says what it waits for.`);
}

/** With no task, all that failed or were cancelled, but no side effect that may have happened. */
function toRetry(view: Standing, plan: Plan, { task, from }: Act): TaskStanding[] {
  const hasEnded = ({ state }: TaskStanding): boolean =>
    state === 'failed' || state === 'cancelled' || (state === 'blocked' && view.mode?.name === 'delegate');
  const chosen =
    task === undefined
      ? view.tasks.filter((each) => hasEnded(each) && !mayHaveHappened(plan, each))
      : [taskNamed(view.tasks, task)];
  const [first] = chosen;
  if (first && task !== undefined && first.state !== 'accepted') {
    // A group is taken up again as one. Those of its tasks that were only held back go on by themselves.
    const fallen = plan
      .partnersOf(first.index)
      .flatMap((index) => view.tasks[index] ?? [])
      .filter(hasEnded);
    if (fallen.length > 0 && hasEnded(first)) return [first, ...fallen];
    if (fallen.length > 0 && first.state === 'blocked' && from === undefined) return fallen;
  }
  if (!first)
    throw new TroupeError(
      'nothing-to-retry',
      `No task of the run ${view.run} has failed or was cancelled, side effects aside. Name one to repeat it.`,
    );
  if (!hasEnded(first) && first.waitsFor !== 'repeat') {
    const advice =
      first.state === 'blocked'
        ? `Retry the task that it ${plan.partnersOf(first.index).length > 0 ? 'waits for' : 'depends on'}.`
        : 'Only a task that failed or was cancelled can be retried.';
    throw new TroupeError('cannot-retry', `The task ${first.id} is ${first.state}. ${advice}`);
  }
  if (from !== undefined && chosen.length > 1)
    throw new TroupeError('ambiguous', 'Name the task that your fix is for.');
  return chosen;
}

function cancellation(view: Standing, { task, who, stood }: Act): Letter {
  const reason = `${who} cancelled it.`;
  const named = task === undefined ? undefined : taskNamed(view.tasks, task);
  const target = named ?? view;
  if (isOver(target)) {
    const subject = named ? `The task ${named.id}` : `The run ${view.run}`;
    throw new TroupeError('cannot-cancel', `${subject} is already ${target.state}, so there is nothing to cancel.`);
  }
  return named
    ? [addressee(named), { type: 'cancel', reason, attempts: stood?.attempts }]
    : [parts.run(view.plan), { type: 'run.cancel', reason }];
}

function addressee({ plan, index, owner }: TaskStanding): Identity {
  return parts.assignment(plan, index, owner);
}
