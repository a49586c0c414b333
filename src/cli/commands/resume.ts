import { codeOf } from '../../common/errors.js';
import { EXIT, LIMIT_FLAGS } from '../command.js';
import { converse } from '../flows/conversation.js';
import type { CommandDefinition } from '../invocation.js';

export const resume: CommandDefinition = {
  usage: 'resume [run]',
  summary: 'go on with an unfinished run; accepted work is not repeated',
  options: { '--keep-pauses': 'leave paused providers paused' },
  honours: LIMIT_FLAGS,
  example: 'troupe resume --budget 800k',
  async run(invocation) {
    const [run] = invocation.args;
    const keepPauses = invocation.flag('keepPauses');
    const { describeLimits, readLimits } = await import('../../team/limits.js');
    let hadLimits = false;
    try {
      return await converse(invocation, async (team, options) => {
        hadLimits = describeLimits(await team.limits()).length > 0;
        return team.resume({ ...options, run, keepPauses });
      });
    } catch (error) {
      // With no run, it was for the members.
      if (codeOf(error) !== 'no-run' || !hadLimits) throw error;
      const limits = await invocation.read(readLimits);
      invocation.print({ limits }, () => describeLimits(limits).join('\n') || 'Nothing holds the team back now.');
      return EXIT.done;
    }
  },
};
