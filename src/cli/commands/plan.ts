import { TroupeError } from '../../common/errors.js';
import { checkReport } from '../../contract/report.js';
import { namesFile } from '../../team/runs/names-file.js';
import { EXIT, WORK_FLAGS } from '../command.js';
import { projectRoot, readNamedContract, soloOption } from '../contract-file.js';
import { pursue, pursueFile } from '../flows/pursue-goal.js';
import type { CommandDefinition } from '../invocation.js';
import { describeContract } from '../print/contract.js';

export const plan: CommandDefinition = {
  usage: 'plan [file-or-goal]',
  summary: 'plan a goal, or read a contract; write .task-manifest/, and stop',
  options: soloOption,
  honours: WORK_FLAGS,
  example: 'troupe plan plan.yaml',
  async run(invocation) {
    const goalFile = invocation.text('goalFile');
    if (goalFile !== undefined) return pursueFile(invocation, goalFile, true);
    const [typed] = invocation.args;
    if (typed !== undefined && !namesFile(typed)) return pursue(invocation, typed, true);
    const { holdsGoal, readGoalFile } = await import('../goal-file.js');
    if (typed !== undefined && (await holdsGoal(typed))) {
      invocation.say(`${typed} is no contract, so the planner is given it as a goal.`);
      return pursue(invocation, await readGoalFile(typed, invocation.program), true, typed);
    }
    if (invocation.list('attach').length > 0)
      throw new TroupeError('usage', '--attach goes with a goal. A contract lists its files under `inputs`.');
    invocation.warnOfIgnored(WORK_FLAGS, 'a contract is only read here, so give it to `run`');
    const reading = await readNamedContract(invocation);
    const { writePlanFiles } = await import('../../store/plan-files.js');
    const files = writePlanFiles(projectRoot(), reading);
    const report = checkReport(reading);
    const written = `Wrote ${files.filter((file) => !file.startsWith('prompts/')).join(', ')} and prompts/ in .task-manifest/.`;
    invocation.print({ ...report, files }, () => `${describeContract(reading, report)}\n${written}`);
    return EXIT.done;
  },
};
