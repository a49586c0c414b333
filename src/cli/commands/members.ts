import { type CommandDefinition, EXIT } from '../command.js';

export const members: CommandDefinition = {
  usage: 'members [name]',
  summary: 'list the roster, or show one member with its notes',
  example: 'troupe members api',
  async run(invocation) {
    const [{ listMembers }, { counted, table }] = await Promise.all([
      import('../../team/reading.js'),
      import('../print/table.js'),
    ]);
    const [name] = invocation.args;
    const found = await invocation.read((session) => listMembers(session, name));
    invocation.print({ members: found }, () => {
      if (found.length === 0) return 'The team has no members yet. A run makes those that its contract names.';
      const roster = table(
        found.map((each) => [
          each.name,
          each.status,
          counted(each.notes.length, 'note'),
          each.domain ?? '',
          each.paths.join(' '),
        ]),
      );
      const notes = name === undefined ? [] : found.flatMap((each) => each.notes);
      return [
        roster,
        table(
          notes.map(({ id, text, source }) => [id, `${text} (${source})`]),
          '  ',
        ),
      ]
        .filter(Boolean)
        .join('\n');
    });
    return EXIT.done;
  },
};
