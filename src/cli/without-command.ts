import { existsSync, statSync } from 'node:fs';
import { TroupeError } from '../common/errors.js';
import { didYouMean } from '../common/nearest.js';
import { shellWord } from '../common/shell-word.js';
import { isProse } from '../contract/imports/prose.js';
import { namesFile } from '../team/runs/names-file.js';
import { WORK_FLAGS } from './command.js';
import { commands } from './commands/index.js';
import { pursue, pursueFile } from './flows/pursue-goal.js';
import type { CommandDefinition } from './invocation.js';
import { refuseStrayFiles } from './slips.js';

export const withoutCommand: CommandDefinition = {
  usage: '[goal...]',
  summary:
    'Runs a team of coding agents on one repository. Given a goal in quotes, it plans, asks and runs. Given nothing, it runs an example.',
  honours: WORK_FLAGS,
  example: 'troupe "add CSV export, with tests and docs"',
  async run(invocation) {
    const goalFile = invocation.text('goalFile');
    if (goalFile !== undefined) return pursueFile(invocation, goalFile);
    refuseStrayFiles(invocation);
    const [typed, ...more] = invocation.args;
    if (typed === undefined && invocation.list('attach').length > 0)
      throw new TroupeError('usage', '--attach needs a goal beside it. Say in a sentence, in quotes, what you want.');
    if (typed === undefined) return (await import('./flows/example.js')).runExample(invocation);
    if (more.length === 0 && !namesFile(typed)) return pursue(invocation, typed);
    if (more.length === 0 && existsSync(typed) && statSync(typed).isFile())
      throw new TroupeError(
        'usage',
        `${JSON.stringify(typed)} is a file. To run it as a contract, type \`${invocation.program} run ${shellWord(typed)}\`.${asGoal(invocation.program, typed)}`,
      );
    const advice =
      didYouMean(
        typed,
        commands.map(({ usage }) => usage.split(' ')[0] ?? ''),
        1,
      ) || ' `troupe --help` lists the commands.';
    throw new TroupeError(
      'usage',
      `There is no command ${JSON.stringify(typed)}.${advice} A goal is one sentence, in quotes.`,
    );
  },
};

function asGoal(program: string, file: string): string {
  return isProse(file, '')
    ? ` To give its text to the planner, type \`${program} --goal-file ${shellWord(file)}\`.`
    : '';
}
