import { TroupeError } from '../../common/errors.js';
import { printableLine } from '../../common/printable.js';
import { LIMIT_FLAGS } from '../command.js';
import { goOn, runOption } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';

export const handback: CommandDefinition = {
  usage: 'handback <task> [note...]',
  summary: 'give a task that you took over back to an agent, with your files',
  options: { ...runOption, '--done': 'it is finished: only check and review it' },
  honours: LIMIT_FLAGS,
  example: 'troupe handback money "The parser is done. Write its tests."',
  run: (invocation) => {
    const [task = '', ...words] = invocation.args;
    const note = words.length > 0 ? words.join(' ') : undefined;
    const done = invocation.flag('done');
    if (!done && note?.trim().toLowerCase() === 'done')
      throw new TroupeError(
        'usage',
        '"done" would be a note for the next worker. If the task is finished, give --done instead.',
      );
    return goOn(invocation, (team, options) =>
      team.handbackAndLeave(task, { ...options, note, done }, (message) => invocation.say(printableLine(message))),
    );
  },
};
