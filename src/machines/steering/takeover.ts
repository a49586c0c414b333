// Which tasks a person may take over, and how they may give one back.

import { TroupeError } from '../../common/errors.js';
import type { Assignment } from '../assignment/context.js';
import { hasFooting, standsOn } from '../assignment/footing.js';
import type { Plan } from '../plan.js';
import { needsWorktree } from '../staffing.js';
import { everyTask, type Standing, type TaskStanding } from './standing.js';
import { tooLate } from './words.js';

export function checkTakeover(view: Standing, plan: Plan, standing: TaskStanding, assignment: Assignment): void {
  const { id, state, mission } = standing;
  if (state === 'accepted') throw new TroupeError('task-ended', tooLate(id, state));
  const why = whyNot(view, plan, standing, assignment);
  if (why) throw new TroupeError('cannot-take-over', `The task ${id} cannot be taken over. ${why}`);
  checkMission(view, mission);
}

/** A leaf's work reaches the run only through its mission. */
export function checkMission({ tasks }: Standing, mission: string | undefined): void {
  if (mission === undefined || tasks.find(({ id }) => id === mission)?.waitsFor === 'leaves') return;
  const message = `Its mission ${mission} waits for its leaves no longer. Take the mission over, and copy any files of yours there.`;
  throw new TroupeError('cannot-take-over', message);
}

function whyNot(
  view: Standing,
  plan: Plan,
  { id, index, state, reason }: TaskStanding,
  assignment: Assignment,
): string | undefined {
  const task = plan.task(index);
  if (task.sideEffect) return 'It is a side effect. Do that yourself, and remove the task with `troupe amend`.';
  if (task.errand || task.delegation) return 'It belongs to a map or a delegation. Direct it with `troupe steer`.';
  if (!plan.stored.git || !needsWorktree(task)) return 'It has no files.';
  const leaf = everyTask(view).find(({ mission, waitsFor }) => mission === id && waitsFor === 'handback');
  if (leaf) return `Its leaf ${leaf.id} has been. Hand that back first.`;
  if (state === 'blocked') return `${reason} See to that first.`;
  if (!assignment.hasMission) return 'The run has not begun its tasks. `troupe status` says what it waits for.';
  if (hasFooting(assignment)) return undefined;
  const { awaited } = assignment;
  const lacking = awaited.find((other) => !standsOn(assignment, other)) ?? awaited[0] ?? index;
  return `It depends on ${plan.task(lacking).id}, which has not been accepted.`;
}

/** A command would only do its work again, over the person's. */
export function checkHandback(plan: Plan, { id, index }: TaskStanding, done: boolean): void {
  const { type } = plan.task(index).worker;
  if (done || type === 'agent') return;
  const message = `The task ${id} is done by a ${type}, which cannot go on from your files. Finish it, and hand it back with --done.`;
  throw new TroupeError('cannot-hand-back', message);
}
