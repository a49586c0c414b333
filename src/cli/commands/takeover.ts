import { EXIT } from '../command.js';
import { runOption } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';

export const takeover: CommandDefinition = {
  usage: 'takeover <task>',
  summary: "stop a task's worker, and get a folder in which to go on by hand",
  options: runOption,
  example: 'troupe takeover money',
  async run(invocation) {
    const { describeTakeover } = await import('../print/takeover.js');
    const [task = ''] = invocation.args;
    const taken = await invocation.host((team) => team.takeover(task, { run: invocation.text('run') }));
    for (const warning of taken.warnings) invocation.say(`warning: ${warning}`);
    invocation.print(taken, () => describeTakeover(taken, invocation.program));
    return EXIT.done;
  },
};
