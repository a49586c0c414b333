import { randomUUID } from 'node:crypto';
import { TroupeError } from '../../common/errors.js';
import { EXIT } from '../command.js';
import type { CommandDefinition } from '../invocation.js';

export const send: CommandDefinition = {
  usage: 'send <name> <text...>',
  summary: 'write to a member',
  honours: ['budget'],
  example: 'troupe send api "We drop version 1 of the API in March."',
  async run(invocation) {
    const { describeAnswer } = await import('../print/talk.js');
    const [name = '', ...words] = invocation.args;
    const text = words.join(' ');
    if (text.trim() === '') throw new TroupeError('usage', 'The message is empty. Say what the member should know.');
    const { budget } = await invocation.limits();
    const thread = randomUUID();
    const reply = await invocation.host(async (team) => {
      await team.send(name, { type: 'message', text, budget }, { thread });
      await team.drained();
      return (await team.replies(thread)).at(-1);
    });
    invocation.print({ ok: true, member: name, reply }, () =>
      [`Sent to ${name}.`, ...(reply ? [describeAnswer(reply, invocation.program)] : [])].join('\n'),
    );
    return EXIT.done;
  },
};
