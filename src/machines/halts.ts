// What is said for a machine that has halted, and so cannot speak for itself.
import { announcement, type Effect } from '../actors/effects.js';
import type { Identity } from '../actors/identity.js';
import type { Envelope } from '../bus/envelope.js';
import { nameOf } from '../bus/subjects.js';
import { announce } from './events.js';
import { newGoal } from './goal/context.js';
import * as goal from './goal/effects.js';
import { type Plan, parsePart } from './plan.js';
import * as run from './run/effects.js';
import { everyTask, type Standing } from './steering/standing.js';

/** The question that such a message answers stays open, so the person can answer again. */
const ANSWERS = new Set(['answer', 'reject', 'baseline.decided', 'goal.answer']);

/** Whether a plan's machine must take this mail: nobody sends it again, and others wait for what follows from it. */
export function isAwaited({ type, order, from, to }: Envelope): boolean {
  // A wake is from the machine to itself.
  return !ANSWERS.has(type) && (order !== undefined || from === to);
}

/** With no cause, the machine goes on. */
export function reportHalt({ address, part = '' }: Identity, since: number, cause?: string): Effect {
  const { plan } = parsePart(part) ?? {};
  const type = cause === undefined ? 'machine.resumed' : 'machine.halted';
  const about = { member: nameOf(address), since, reason: cause };
  // From the id, since the plan may be the very thing that cannot be read.
  const ofRun = plan && { run: /^\d{8}-\d{6}-[0-9a-f]{4}/.exec(plan)?.[0] ?? plan, plan, part };
  return ofRun ? announce({ type, ...ofRun, ...about }) : announcement({ type, ...about });
}

/** A run whose first machine halts at once has nothing yet in which to show that. */
export function introduceAt(plan: Plan, { type }: Envelope): Effect[] {
  if (type === 'goal.start') return [...goal.introduce(plan), ...goal.show(plan, newGoal(), { state: 'planning' })];
  return type === 'run.start' && !plan.stored.mission ? run.introduce(plan) : [];
}

/** The last words of a plan whose machines have been retired. Only a new plan can follow it. */
export function sayAbandoned(plan: Plan, view: Standing, head: string | undefined, reason: string): Effect[] {
  const ofPlan = { run: plan.run, plan: plan.id };
  const open = everyTask(view).filter(({ state }) => !['accepted', 'failed', 'blocked', 'cancelled'].includes(state));
  const tasks = open.map(({ plan, index, id: task, owner, attempts, commit, saved }) =>
    announce({ type: 'task.cancelled', ...ofPlan, plan, index, task, owner, attempts, commit, saved, reason }),
  );
  return [
    ...(plan.goal ? goal.show(plan, newGoal(), { state: 'cancelled', reason }) : tasks),
    ...(head ? [announce({ type: 'branch.moved', ...ofPlan, head })] : []),
    ...run.show(plan, 'cancelled', { waitsFor: 'amendment', reason }),
  ];
}
