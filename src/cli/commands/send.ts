import { type CommandDefinition, EXIT } from '../command.js';

export const send: CommandDefinition = {
  usage: 'send <name> <text...>',
  summary: 'write to a member',
  example: 'troupe send api "We drop version 1 of the API in March."',
  async run(invocation) {
    const [name = '', ...words] = invocation.args;
    await invocation.host(async (team) => {
      await team.send(name, words.join(' '));
      await team.settled();
    });
    invocation.print({ ok: true, to: name }, () => `Sent to ${name}.`);
    return EXIT.done;
  },
};
