import { LIMIT_FLAGS } from '../command.js';
import { converse } from '../flows/conversation.js';
import type { CommandDefinition } from '../invocation.js';

export const resume: CommandDefinition = {
  usage: 'resume [run]',
  summary: 'go on with an unfinished run; accepted work is not repeated',
  honours: LIMIT_FLAGS,
  example: 'troupe resume --budget 800k',
  run: (invocation) => converse(invocation, (team, options) => team.resume({ ...options, run: invocation.args[0] })),
};
