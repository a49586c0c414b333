import { TroupeError } from '../../common/errors.js';
import { EXIT } from '../command.js';
import type { CommandDefinition } from '../invocation.js';
import { ifTaskWasNamed } from '../slips.js';

export const send: CommandDefinition = {
  usage: 'send <name> <text...>',
  summary: 'write to a member, and show what came of it',
  honours: ['budget'],
  example: 'troupe send api "We drop version 1 of the API in March."',
  async run(invocation) {
    const { describeSent } = await import('../print/sent.js');
    const [name = '', ...words] = invocation.args;
    const text = words.join(' ');
    if (text.trim() === '') throw new TroupeError('usage', 'The message is empty. Say what the member should know.');
    const { budget } = await invocation.limits();
    const sent = await invocation
      .host(async (team) => {
        const result = await team.sendAndWait(name, text, budget);
        // A leaf that the member dispatched works on this host.
        await team.drained();
        return result;
      })
      .catch(ifTaskWasNamed(invocation));
    invocation.print({ ok: true, ...sent }, () => describeSent(sent, invocation.program));
    return EXIT.done;
  },
};
