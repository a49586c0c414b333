import { type CommandDefinition, EXIT } from '../command.js';

export const status: CommandDefinition = {
  usage: 'status [run]',
  summary: 'show a run, and what each task waits for',
  example: 'troupe status --json',
  async run(invocation) {
    const [{ runStatus }, { describeRun }] = await Promise.all([
      import('../../team/reading.js'),
      import('../print/run.js'),
    ]);
    const report = await invocation.read((session) => runStatus(session, invocation.args[0]));
    invocation.print(report, () => describeRun(report, invocation.program));
    return EXIT.done;
  },
};
