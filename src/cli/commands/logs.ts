import { EXIT } from '../command.js';
import { runOption } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';

export const logs: CommandDefinition = {
  usage: 'logs [task]',
  summary: "show a run's messages and its workers' output",
  options: { ...runOption, '--follow': 'go on showing what is added, until the run stops' },
  example: 'troupe logs money --follow',
  async run(invocation) {
    const { printLogs } = await import('../print/logs.js');
    await invocation.read((session) => printLogs(invocation, session));
    return EXIT.done;
  },
};
