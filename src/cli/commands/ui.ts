import { EXIT } from '../command.js';
import { type CommandDefinition, Interrupted } from '../invocation.js';
import { PORT_OPTION, portOf } from '../port.js';

export const ui: CommandDefinition = {
  usage: 'ui',
  summary: 'serve the dashboard on this machine, until stopped',
  options: PORT_OPTION,
  example: 'troupe ui --port 4700',
  async run(invocation) {
    const port = portOf(invocation);
    const { serveDashboard } = await import('../../web/server.js');
    try {
      return await invocation.host(async (team) => {
        const { url, close } = await serveDashboard(team, port);
        invocation.print(
          { ok: true, team: team.name, url, pid: process.pid },
          () => `The dashboard of the team ${team.name}. Ctrl-C stops it.\n\n  ${url}\n`,
        );
        return invocation.untilStopped(team.signal).finally(close);
      });
    } catch (error) {
      if (!(error instanceof Interrupted)) throw error;
      const { interruptedRuns } = await import('../../team/reading.js');
      // It has stopped as it was told to, whether or not the runs can be read.
      for (const run of await invocation.afterwards(interruptedRuns).catch(() => []))
        invocation.say(`The run ${run} is interrupted. Start \`${invocation.program} ui\` again, and press Resume.`);
      return EXIT[error.signal];
    }
  },
};
