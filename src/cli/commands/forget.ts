import { EXIT } from '../command.js';
import type { CommandDefinition } from '../invocation.js';

export const forget: CommandDefinition = {
  usage: 'forget <name> <note...>',
  summary: "remove one of a member's notes, by its id or its text",
  example: 'troupe forget api 3fa9c1d27b40',
  async run(invocation) {
    const notes = await import('../../team/talk/notes.js');
    const [name = '', ...words] = invocation.args;
    const note = await invocation.read((session) => notes.forget(session, name, words.join(' ')));
    invocation.print({ ok: true, member: name, note }, () => `${name} has forgotten: ${note.text}`);
    return EXIT.done;
  },
};
