import type { CommandDefinition } from '../command.js';
import { goOn } from '../flows/go-on.js';

export const apply: CommandDefinition = {
  usage: 'apply [run]',
  summary: "bring a run's result to the current branch, checked again if that has moved",
  example: 'troupe apply',
  run: (invocation) => goOn(invocation, (team, { onEvent }) => team.apply({ run: invocation.args[0], onEvent })),
};
