import { LIMIT_FLAGS } from '../command.js';
import { goOn, waitOptions } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';

export const retry: CommandDefinition = {
  usage: 'retry [task]',
  summary: 'try a failed or cancelled task again, or all of them',
  options: { ...waitOptions, '--from <ref>': 'take your own fix through the same checks' },
  honours: LIMIT_FLAGS,
  example: 'troupe retry money --from my-fix',
  run: (invocation) =>
    goOn(invocation, (team, options) => team.retry(invocation.args[0], { ...options, from: invocation.text('from') })),
};
