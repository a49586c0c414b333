import { TroupeError } from '../../common/errors.js';
import type { Invocation } from '../invocation.js';
import { converse } from './conversation.js';
import { warnOfInterrupted } from './go-on.js';

/** `troupe "goal"`, and with `planOnly` `troupe plan "goal"`. */
export async function pursue(
  invocation: Invocation,
  goal: string,
  planOnly = false,
  goalFile?: string,
): Promise<number> {
  const limits = await invocation.limits();
  await (await import('../../store/home.js')).requireRepository('.');
  return converse(
    invocation,
    async (team, { onEvent, yes }) => {
      await warnOfInterrupted(invocation, team);
      return team.goal(goal, { ...limits, onEvent, yes, goalFile, attach: invocation.list('attach') });
    },
    planOnly,
  );
}

/** `troupe --goal-file FILE`, and with `planOnly` `troupe plan --goal-file FILE`. */
export async function pursueFile(invocation: Invocation, file: string, planOnly = false): Promise<number> {
  const [typed] = invocation.args;
  if (typed !== undefined)
    throw new TroupeError(
      'usage',
      `--goal-file gives the whole goal. Leave out either it or ${JSON.stringify(typed)}.`,
    );
  const { readGoalFile } = await import('../goal-file.js');
  return pursue(invocation, await readGoalFile(file, invocation.program), planOnly, file);
}
