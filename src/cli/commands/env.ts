import { shellWord } from '../../common/shell-word.js';
import { EXIT } from '../command.js';
import type { CommandDefinition } from '../invocation.js';

export const env: CommandDefinition = {
  usage: 'env',
  summary: 'print shell exports with which the nats CLI reaches the running team',
  example: `eval "$(troupe env)" && nats sub 'team.>'`,
  async run(invocation) {
    const { reachTeam } = await import('../../team/wire/reach.js');
    const variables = await reachTeam({ name: invocation.text('team'), nats: invocation.text('nats') });
    invocation.print(variables, () =>
      Object.entries(variables)
        .map(([name, value]) => `export ${name}=${shellWord(value)}`)
        .join('\n'),
    );
    return EXIT.done;
  },
};
