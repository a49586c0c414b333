import type { Invocation } from '../invocation.js';
import { converse } from './conversation.js';
import { warnOfInterrupted } from './go-on.js';

/** `troupe "goal"`, and with `planOnly` `troupe plan "goal"`. */
export async function pursue(invocation: Invocation, goal: string, planOnly = false): Promise<number> {
  const limits = await invocation.limits();
  await (await import('../../store/home.js')).requireRepository('.');
  return converse(
    invocation,
    async (team, { onEvent, yes }) => {
      await warnOfInterrupted(invocation, team);
      return team.goal(goal, { ...limits, onEvent, yes });
    },
    planOnly,
  );
}
