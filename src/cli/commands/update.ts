import type { CommandDefinition } from '../command.js';
import { goOn } from '../flows/go-on.js';

export const update: CommandDefinition = {
  usage: 'update [run]',
  summary: "merge the current branch into the run's, and check again",
  example: 'troupe update',
  run: (invocation) => goOn(invocation, (team, { onEvent }) => team.update({ run: invocation.args[0], onEvent })),
};
