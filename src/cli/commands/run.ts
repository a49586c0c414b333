import { WORK_FLAGS } from '../command.js';
import { contractFile, readNamedContract, soloOption } from '../contract-file.js';
import { goOn, warnOfInterrupted } from '../flows/go-on.js';
import type { CommandDefinition } from '../invocation.js';

export const run: CommandDefinition = {
  usage: 'run [file]',
  summary: 'run a contract to a checked branch',
  options: {
    ...soloOption,
    '--base <ref>': 'the commit to start from (default: HEAD)',
    '--detach': 'go on in the background',
  },
  honours: WORK_FLAGS,
  example: 'troupe run plan.yaml --concurrency 4',
  async run(invocation) {
    const file = contractFile(invocation.args[0]);
    const options = { ...(await invocation.limits()), solo: invocation.flag('solo'), base: invocation.text('base') };
    // The team reads it again, with its roster. This reading refuses a faulty contract before anything is started.
    await readNamedContract(invocation);
    const { requireRepository } = await import('../../store/home.js');
    await requireRepository('.');
    return goOn(invocation, async (team, { onEvent }) => {
      await warnOfInterrupted(invocation, team);
      if (!invocation.flag('detach')) return team.run(file, { ...options, onEvent });
      const { detach } = await import('../flows/detach.js');
      return detach(invocation, team, await team.submit(file, options));
    });
  },
};
