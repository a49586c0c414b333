import { LIMIT_FLAGS } from '../command.js';
import { goOn, waitOptions } from '../flows/go-on.js';
import { settleQuestion } from '../flows/settle-question.js';
import type { CommandDefinition } from '../invocation.js';

export const approve: CommandDefinition = {
  usage: 'approve [task]',
  summary: 'give the approval that is waited for, and go on',
  options: {
    ...waitOptions,
    '--done': 'for a side effect that was cut off: it did happen, so only check it',
    '--narrow <command>': 'for a project check that is already red: use this one instead',
    '--junit <file>': 'for the same: count only newly failing tests, from this report',
  },
  honours: LIMIT_FLAGS,
  example: 'troupe approve migrate-db',
  run: async (invocation) =>
    (await settleQuestion(invocation, invocation.args[0], { approve: true })) ??
    goOn(invocation, (team, options) =>
      team.approve(invocation.args[0], {
        ...options,
        done: invocation.flag('done'),
        narrow: invocation.text('narrow'),
        junit: invocation.text('junit'),
      }),
    ),
};
