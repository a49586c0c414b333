import { LIMIT_FLAGS } from '../command.js';
import { goOn } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';

export const update: CommandDefinition = {
  usage: 'update [run]',
  summary: "merge the current branch into the run's, and check again",
  honours: LIMIT_FLAGS,
  example: 'troupe update',
  run: (invocation) => goOn(invocation, (team, options) => team.update({ ...options, run: invocation.args[0] })),
};
