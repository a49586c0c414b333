import { LIMIT_FLAGS } from '../command.js';
import { goOn } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';

export const apply: CommandDefinition = {
  usage: 'apply [run]',
  summary: "bring a run's result to the current branch, checked again if that has moved",
  honours: LIMIT_FLAGS,
  example: 'troupe apply',
  run: (invocation) => goOn(invocation, (team, options) => team.apply({ ...options, run: invocation.args[0] })),
};
