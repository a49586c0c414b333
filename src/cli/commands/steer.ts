import { printableLine } from '../../common/printable.js';
import { LIMIT_FLAGS } from '../command.js';
import { goOn, runOption } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';
import { ifMemberWasNamed } from '../slips.js';

export const steer: CommandDefinition = {
  usage: 'steer <task> <text...>',
  summary: "tell a task's worker something, without using up an attempt; its reviewer is told too",
  options: runOption,
  honours: LIMIT_FLAGS,
  example: 'troupe steer money "Round half to even."',
  run: (invocation) => {
    const [task = '', ...words] = invocation.args;
    return goOn(invocation, (team, options) =>
      team.steer(task, words.join(' '), {
        ...options,
        onSteered: ({ message }) => invocation.say(printableLine(message)),
      }),
    ).catch(ifMemberWasNamed(invocation));
  },
};
