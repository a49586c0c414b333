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
    // A slip is refused before a server is started.
    (await import('../../forge/issue-name.js')).issueNamed(typed);
    const limits = await invocation.limits();
    await (await import('../../store/home.js')).requireRepository('.');
    return converse(invocation, (team, { onEvent, yes }) =>
      team.issue(typed, { ...limits, onEvent, yes, base: invocation.text('base') }),
    );
  },
};
