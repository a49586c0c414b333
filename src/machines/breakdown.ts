// What is said in place of a turn that one of a plan's machines could not take. Others wait for that turn, and nobody
// sends its mail again, so the run must end.
import { type Effect, mail } from '../actors/effects.js';
import type { Envelope } from '../bus/envelope.js';
import { newGoal } from './goal/context.js';
import * as goal from './goal/effects.js';
import type { GoalMail } from './goal/protocol.js';
import { type Plan, parts } from './plan.js';
import type { RunMail } from './protocol.js';
import * as run from './run/effects.js';

const LONGEST_CAUSE = 500;

/** The question that such a message answers stays open, so the person can answer again. */
const ANSWERS = new Set(['answer', 'reject', 'baseline.decided', 'goal.answer']);

export function breakdown(plan: Plan, { type, body }: Envelope, cause: string): Effect[] {
  if (ANSWERS.has(type)) return [];
  // A machine that cannot even start, or take word of a fault, is spoken for.
  const isWord = type === 'run.broken' || type === 'goal.broken';
  const isMute = isWord || type === 'goal.start' || (type === 'run.start' && !plan.stored.mission);
  const why = cause.slice(0, LONGEST_CAUSE).replace(/\.$/, '');
  const reason = isWord ? String(body.reason) : `Troupe could not deal with its own "${type}" message: ${why}.`;
  if (plan.goal) {
    if (!isMute) return [mail(plan.goal, { type: 'goal.broken', reason } satisfies GoalMail)];
    return [...(isWord ? [] : goal.introduce(plan)), ...goal.show(plan, newGoal(), { state: 'failed', reason })];
  }
  if (isMute) return [...(isWord ? [] : run.introduce(plan)), ...run.showBroken(plan, reason)];
  // A mission's leaf may hold a slot or a lock of the whole run's.
  return [mail(parts.run(plan.stored.mission?.plan ?? plan.id), { type: 'run.broken', reason } satisfies RunMail)];
}
