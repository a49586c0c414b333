import { TroupeError } from '../../common/errors.js';
import { EXIT } from '../command.js';
import { type CommandDefinition, Interrupted } from '../invocation.js';

const HIGHEST_PORT = 65_535;

export const ui: CommandDefinition = {
  usage: 'ui',
  summary: 'serve the dashboard on this machine, until stopped',
  options: { '--port <n>': 'the port (default: the one that it last had, or a free one)' },
  example: 'troupe ui --port 4700',
  async run(invocation) {
    const typed = invocation.text('port');
    if (typed !== undefined && (!/^\d+$/.test(typed) || Number(typed) > HIGHEST_PORT))
      throw new TroupeError('usage', `--port is ${JSON.stringify(typed)}. Give a number up to ${HIGHEST_PORT}.`);
    const { serveDashboard } = await import('../../web/server.js');
    try {
      return await invocation.host(async (team) => {
        const { url, close } = await serveDashboard(team, typed === undefined ? undefined : Number(typed));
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
