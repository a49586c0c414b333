import type { CommandDefinition } from '../command.js';
import { goOn } from '../going-on.js';

export const resume: CommandDefinition = {
  usage: 'resume [run]',
  summary: 'go on with an unfinished run; accepted work is not repeated',
  example: 'troupe resume --budget 800k',
  async run(invocation) {
    const { budget, concurrency } = await invocation.limits();
    return goOn(invocation, (team, { onEvent }) =>
      team.resume({ run: invocation.args[0], budget, concurrency, onEvent }),
    );
  },
};
