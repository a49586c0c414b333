import { withUnseenNamed } from '../../common/unseen.js';
import { EXIT } from '../command.js';
import { runOption } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';
import { ifRunWasNamed } from '../slips.js';

export const diff: CommandDefinition = {
  usage: 'diff [task]',
  summary: 'show what a task has changed so far, or all that a run has landed',
  options: runOption,
  example: 'troupe diff money',
  async run(invocation) {
    const { readDiff } = await import('../../team/watching/task-work.js');
    const [task] = invocation.args;
    const found = await invocation
      .read((session) => readDiff(session, task, { run: invocation.text('run') }))
      .catch(ifRunWasNamed(invocation, 'diff'));
    const nothing =
      task === undefined
        ? `Nothing has landed in the run ${found.run}. \`${invocation.program} diff TASK\` shows work that has not.`
        : `${task} has changed nothing so far.`;
    // Made safe for a terminal, a patch of a file with CRLF or a control character would no longer apply.
    if (found.diff && !invocation.json && !process.stdout.isTTY) process.stdout.write(found.diff);
    else if (found.diff || invocation.json)
      invocation.print(found, () => withUnseenNamed(found.diff.replace(/\n$/, '')));
    else invocation.say(nothing);
    return EXIT.done;
  },
};
