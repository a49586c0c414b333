import { WORK_FLAGS } from '../command.js';
import { converse } from '../flows/conversation.js';
import { runOption } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';
import { refuseStrayFiles } from '../slips.js';

export const amend: CommandDefinition = {
  usage: 'amend <change...>',
  summary: "change a run's goal with a sentence, or its contract with a file; work that still holds is kept",
  options: runOption,
  honours: WORK_FLAGS,
  example: 'troupe amend "Separate the fields with semicolons."',
  async run(invocation) {
    refuseStrayFiles(invocation);
    const limits = await invocation.limits();
    const attach = invocation.list('attach');
    return converse(invocation, (team, options) =>
      team.amend(invocation.args.join(' '), { ...options, ...limits, attach }),
    );
  },
};
