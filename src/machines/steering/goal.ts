// What a person's acts mean while a goal, or an amendment, has no approved plan.

import { TroupeError } from '../../common/errors.js';
import type { GoalMail } from '../goal/protocol.js';
import { checkedWords } from '../goal/words.js';
import type { Act } from './act.js';
import { type GoalStanding, isOpen, type Standing } from './standing.js';
import { frees, outdated } from './waits.js';

export interface ForGoal {
  /** Said first. */
  notices: GoalMail[];
  /** Sets the goal going. Without it the act is left to the plan in force. */
  mail?: GoalMail;
}

export function forGoal(goal: GoalStanding, view: Standing, act: Act): ForGoal {
  const { run, state } = view;
  if (goal.state === 'approved' || (goal.amends && !isOpen(goal))) return { notices: [] };
  const { verb, task, budget, concurrency } = act;
  const mail = task === undefined ? mailFor(goal, act) : undefined;
  // To reject a red base is to cancel the run, and so its amendment.
  if (!mail && verb === 'reject' && task === undefined && goal.amends && frees(act, 'run', view))
    return { notices: [{ type: 'goal.cancel', reason: `${act.who} cancelled it.` }] };
  if (goal.amends && (!mail || verb === 'retry')) return { notices: [] };
  if (!mail) {
    if (act.waitId !== undefined) throw outdated();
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
  const { waitId, proposal } = goal;
  const answer = (text: string): GoalMail => ({ type: 'goal.answer', text: checkedWords('answer', text), yes, waitId });
  if (act.verb === 'resume' || (act.verb === 'retry' && goal.state === 'failed' && !act.waitId))
    return { type: 'goal.resume', yes, budget, concurrency };
  if (act.verb === 'cancel')
    return isOpen(goal) ? { type: 'goal.cancel', reason: `${act.who} cancelled it.` } : undefined;
  if (!frees(act, 'goal', goal)) return undefined;
  if (act.verb === 'approve') return { type: 'goal.approve', waitId };
  if (act.verb === 'answer') {
    if (!proposal?.byPerson) return answer(act.text);
    throw new TroupeError('no-planner', 'This amendment is your own contract. Edit it, and amend the run again.');
  }
  const reason = `${act.who} rejected it.`;
  if (goal.waitsFor === 'budget') return { type: 'goal.cancel', reason };
  return act.reason && !proposal?.byPerson ? answer(act.reason) : { type: 'goal.reject', reason, waitId };
}
