// What is said for a machine that has halted, and so cannot speak for itself.
import { announcement, type Effect } from '../actors/effects.js';
import type { Identity } from '../actors/identity.js';
import type { Envelope } from '../bus/envelope.js';
import { nameOf } from '../bus/subjects.js';
import { announce } from './events.js';
import * as goal from './goal/effects.js';
import { type Plan, parsePart } from './plan.js';
import * as run from './run/effects.js';

/** The question that such a message answers stays open, so the person can answer again. */
const ANSWERS = new Set(['answer', 'reject', 'baseline.decided', 'goal.answer']);

/** Whether a plan's machine must take this mail: nobody sends it again, and others wait for what follows from it. */
export function isAwaited({ type, order, from, to }: Envelope): boolean {
  // A wake is from the machine to itself.
  return !ANSWERS.has(type) && (order !== undefined || from === to);
}

/** With no cause, the machine goes on. */
export function reportHalt({ address, part = '' }: Identity, cause?: string): Effect {
  const { plan } = parsePart(part) ?? {};
  const type = cause === undefined ? 'machine.resumed' : 'machine.halted';
  const about = { member: nameOf(address), reason: cause };
  // From the id, since the plan may be the very thing that cannot be read.
  const ofRun = plan && { run: /^\d{8}-\d{6}-[0-9a-f]{4}/.exec(plan)?.[0] ?? plan, plan, part };
  return ofRun ? announce({ type, ...ofRun, ...about }) : announcement({ type, ...about });
}

/** A run whose first machine halts at once has nothing yet in which to show that. */
export function introduceAt(plan: Plan, { type }: Envelope): Effect[] {
  if (type === 'goal.start') return goal.introduce(plan);
  return type === 'run.start' && !plan.stored.mission ? run.introduce(plan) : [];
}
