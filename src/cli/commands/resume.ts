import type { CommandDefinition } from '../command.js';
import { converse } from '../flows/conversation.js';

export const resume: CommandDefinition = {
  usage: 'resume [run]',
  summary: 'go on with an unfinished run; accepted work is not repeated',
  example: 'troupe resume --budget 800k',
  async run(invocation) {
    const { budget, concurrency } = await invocation.limits();
    return converse(invocation, (team, { onEvent, yes }) =>
      team.resume({ run: invocation.args[0], budget, concurrency, onEvent, yes }),
    );
  },
};
