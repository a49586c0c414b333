import { EXIT } from '../command.js';
import { type CommandDefinition, Interrupted } from '../invocation.js';

const DEFAULT_SLOTS = 8;

export const host: CommandDefinition = {
  usage: 'host',
  summary: 'serve the team, its runs, its pull requests and labelled issues, until stopped',
  options: { '--slots <n>': `workers at once on this host (default: ${DEFAULT_SLOTS})` },
  example: 'troupe host',
  async run(invocation) {
    const options = { serve: true, yes: invocation.flag('yes'), slots: invocation.count('slots') ?? DEFAULT_SLOTS };
    try {
      return await invocation.host((team) => {
        invocation.print(
          { ok: true, team: team.name, pid: process.pid },
          () => `Serving the team ${team.name}. Ctrl-C stops it.`,
        );
        return invocation.untilStopped(team.signal);
      }, options);
    } catch (error) {
      if (error instanceof Interrupted) return EXIT[error.signal];
      throw error;
    }
  },
};
