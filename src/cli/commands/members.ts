import { counted } from '../../common/counted.js';
import type { MemberReport } from '../../team/reading.js';
import { EXIT } from '../command.js';
import type { CommandDefinition } from '../invocation.js';

export const members: CommandDefinition = {
  usage: 'members [name]',
  summary: 'list the roster, or show one member with its notes',
  example: 'troupe members api',
  async run(invocation) {
    const [{ listMembers }, { openQuestions }, { describeNote }, { table }, { describeDoing, describeQuestions }] =
      await Promise.all([
        import('../../team/reading.js'),
        import('../../store/questions.js'),
        import('../../store/memory/marks.js'),
        import('../print/table.js'),
        import('../print/talk.js'),
      ]);
    const { tokensOf } = await import('../../common/usage.js');
    const { enrolRemotes, lookAtCards } = await import('../../session/remote-members.js');
    const [name] = invocation.args;
    const [found, open] = await invocation.read(async (session) => {
      // This process ends too soon to read them meanwhile, as a host does.
      await lookAtCards(session, await enrolRemotes(session));
      return Promise.all([listMembers(session, name), openQuestions(session.bus)]);
    });
    const questions = open.filter(({ asker, parties }) => !name || asker === name || parties?.includes(name));
    const rowOf = ({ name, standing, notes, usage, domain, paths }: MemberReport): string[] => [
      name,
      standing,
      counted(notes.length, 'note'),
      domain ?? '',
      paths.join(' '),
      tokensOf(usage) > 0 ? `${counted(tokensOf(usage), 'token')} on mail` : '',
    ];
    invocation.print({ members: found, questions }, () => {
      if (found.length === 0) return 'The team has no members yet. A run makes those that its contract names.';
      const notes = name === undefined ? [] : found.flatMap((each) => each.notes);
      const noteRows = notes.map((note) => [note.id, describeNote(note)]);
      const asked = describeQuestions(questions, invocation.program);
      const doing = found.map((each) => describeDoing(each, name !== undefined));
      return [table(found.map(rowOf)), table(noteRows, '  '), ...doing, asked && `\n${asked}`]
        .filter(Boolean)
        .join('\n');
    });
    return EXIT.done;
  },
};
