import { TroupeError } from '../../common/errors.js';
import { WORK_FLAGS } from '../command.js';
import { converse } from '../flows/conversation.js';
import type { CommandDefinition } from '../invocation.js';

export const issue: CommandDefinition = {
  usage: 'issue <number>',
  summary: 'take an issue on the forge as the goal, and end in a pull request that closes it',
  options: { '--base <branch>': "the forge's branch to start from and merge into (default: its default branch)" },
  honours: WORK_FLAGS,
  example: 'troupe issue 42',
  async run(invocation) {
    const [typed = ''] = invocation.args;
    const number = /^#?([1-9]\d{0,9})$/.exec(typed.trim())?.[1];
    if (number === undefined)
      throw new TroupeError(
        'usage',
        `${JSON.stringify(typed)} is not the number of an issue. Give just that, as in \`${invocation.program} issue 42\`.`,
      );
    const limits = await invocation.limits();
    await (await import('../../store/home.js')).requireRepository('.');
    return converse(invocation, (team, { onEvent, yes }) =>
      team.issue(Number(number), { ...limits, onEvent, yes, base: invocation.text('base') }),
    );
  },
};
