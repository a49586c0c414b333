import { goOn, runOption } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';

export const cancel: CommandDefinition = {
  usage: 'cancel [task]',
  summary: 'stop a task, or the whole run; its files are kept',
  options: runOption,
  example: 'troupe cancel docs',
  run: (invocation) => goOn(invocation, (team, options) => team.cancel(invocation.args[0], options)),
};
