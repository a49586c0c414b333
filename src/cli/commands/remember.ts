import { clip } from '../../common/caps.js';
import { EXIT } from '../command.js';
import type { CommandDefinition } from '../invocation.js';

export const remember: CommandDefinition = {
  usage: 'remember <name> <text...>',
  summary: "add to a member's notes",
  example: 'troupe remember api "Amounts are whole cents."',
  async run(invocation) {
    const notes = await import('../../team/talk/notes.js');
    const [name = '', ...words] = invocation.args;
    const note = await invocation.read((session) => notes.remember(session, name, words.join(' ')));
    invocation.print({ ok: true, member: name, note }, () =>
      [
        `${name} keeps it as the note ${note.id}.`,
        ...(note.contradicts ?? []).map(({ id, text }) => `It may contradict the note ${id}: ${clip(text)}`),
      ].join('\n'),
    );
    return EXIT.done;
  },
};
