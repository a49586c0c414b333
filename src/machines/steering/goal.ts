// What a person's acts mean while a goal, or an amendment, has no approved plan.
import { TroupeError } from '../../common/errors.js';
import type { GoalMail } from '../goal/protocol.js';
import { checkedWords } from '../goal/words.js';
import type { Act } from './act.js';
import { type GoalStanding, isOpen, type Standing } from './standing.js';

export interface ForGoal {
  /** Said first. */
  notices: GoalMail[];
  /** Sets the goal going. Without it the act is left to the plan in force. */
  mail?: GoalMail;
}

export function forGoal(goal: GoalStanding, { run, state }: Standing, act: Act): ForGoal {
  if (goal.state === 'approved' || (goal.amends && !isOpen(goal))) return { notices: [] };
  const { verb, task, budget, concurrency } = act;
  const mail = task === undefined ? mailFor(goal, act) : undefined;
  if (goal.amends && (!mail || verb === 'retry')) return { notices: [] };
  if (!mail) {
    const subject = task === undefined ? `nothing to ${verb}` : 'no task under way, since no plan is approved';
    throw new TroupeError('not-waiting', `The run ${run} has ${subject}. \`troupe status\` says where it stands.`);
  }
  // A goal that waits for a person only notes these, and goes on waiting.
  if ((budget || concurrency) && (mail.type === 'goal.approve' || mail.type === 'goal.answer'))
    return { notices: [{ type: 'goal.resume', budget, concurrency }], mail };
  const isAtWork = goal.amends && (state === 'running' || state === 'waiting');
  return verb === 'cancel' && isAtWork ? { notices: [mail] } : { notices: [], mail };
}

function mailFor(goal: GoalStanding, act: Act): GoalMail | undefined {
  const { yes, budget, concurrency } = act;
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
