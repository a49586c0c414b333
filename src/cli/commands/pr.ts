import { LIMIT_FLAGS } from '../command.js';
import { goOn } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';

export const pr: CommandDefinition = {
  usage: 'pr [run]',
  summary: "push a run's branch, and open or update its pull request",
  options: { '--base <branch>': "the forge's branch to merge into (default: the one that yours follows)" },
  honours: LIMIT_FLAGS,
  example: 'troupe pr',
  run: (invocation) =>
    goOn(invocation, (team, options) =>
      team.pullRequest({ ...options, run: invocation.args[0], base: invocation.text('base') }),
    ),
};
