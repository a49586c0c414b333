import { checkReport } from '../../contract/report.js';
import { type CommandDefinition, EXIT } from '../command.js';
import { projectRoot, readNamedContract, soloOption } from '../contract-file.js';
import { describeContract } from '../print/contract.js';

export const plan: CommandDefinition = {
  usage: 'plan [file]',
  summary: 'write the topology and the task prompts to .task-manifest/, and stop',
  options: soloOption,
  example: 'troupe plan plan.yaml',
  async run(invocation) {
    const reading = await readNamedContract(invocation);
    const { writePlanFiles } = await import('../../team/plan-files.js');
    const files = writePlanFiles(projectRoot(), reading);
    const report = checkReport(reading);
    const written = `Wrote ${files.filter((file) => !file.startsWith('prompts/')).join(', ')} and prompts/ in .task-manifest/.`;
    invocation.print({ ...report, files }, () => `${describeContract(reading, report)}\n${written}`);
    return EXIT.done;
  },
};
