import { type CommandDefinition, EXIT } from '../command.js';

export const status: CommandDefinition = {
  usage: 'status [run]',
  summary: 'show a run, and what each task waits for',
  options: { '--watch': 'show it live, until it ends, waits for a person or loses its host' },
  example: 'troupe status --watch',
  async run(invocation) {
    const [{ runStatus }, { describeRun }] = await Promise.all([
      import('../../team/reading.js'),
      import('../print/run.js'),
    ]);
    const [run] = invocation.args;
    const report = await invocation.read(async (session) =>
      invocation.flag('watch')
        ? (await import('../watch-run.js')).watchRun(invocation, session, run)
        : runStatus(session, run),
    );
    invocation.print(report, () => describeRun(report, invocation.program));
    return EXIT.done;
  },
};
