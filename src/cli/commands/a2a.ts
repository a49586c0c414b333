import { EXIT } from '../command.js';
import { type CommandDefinition, Interrupted } from '../invocation.js';
import { PORT_OPTION, portOf } from '../port.js';

export const a2a: CommandDefinition = {
  usage: 'a2a',
  summary: 'serve the team to other agents on this machine, by the Agent2Agent protocol, until stopped',
  options: PORT_OPTION,
  example: 'troupe a2a --port 4800',
  async run(invocation) {
    const port = portOf(invocation);
    const { serveA2a } = await import('../../a2a/server.js');
    try {
      return await invocation.host(async (team) => {
        const { url, token, close } = await serveA2a(team.hosting, port);
        invocation.print(
          { ok: true, url, token },
          () => `The team ${team.name} is an A2A agent. Ctrl-C stops it.\n\n  URL:   ${url}\n  Token: ${token}\n`,
        );
        return invocation.untilStopped(team.signal).finally(close);
      });
    } catch (error) {
      if (error instanceof Interrupted) return EXIT[error.signal];
      throw error;
    }
  },
};
