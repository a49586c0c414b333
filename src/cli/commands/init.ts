import { EXIT } from '../command.js';
import type { CommandDefinition } from '../invocation.js';

export const init: CommandDefinition = {
  usage: 'init',
  summary: "write a troupe.yaml with the project's checks, and members that fit its layout",
  example: 'troupe init',
  async run(invocation) {
    const [setup, { table }] = await Promise.all([import('../../setup/init.js'), import('../print/table.js')]);
    const found = await setup.init('.', process.env);
    const listed = (title: string, rows: string[][], none: string): string =>
      rows.length > 0 ? `${title}:\n${table(rows, '  ')}` : none;
    invocation.print({ ok: true, ...found }, () =>
      [
        `Wrote ${found.file}.`,
        listed(
          'Checks, which were not run',
          [
            ...found.commands.map(({ purpose, command }) => [purpose, command]),
            ...found.hooks.map(({ hook, note }) => [hook, note]),
          ],
          'No test, lint or type command was found. Add yours under `verification`.',
        ),
        listed(
          'Members',
          found.members.map(({ name, paths }) => [name, paths.join(', ')]),
          'The layout suggests no members. A plan makes them as it needs them.',
        ),
        `Look it over and commit it. \`${invocation.program} doctor\` checks the set-up.`,
      ].join('\n\n'),
    );
    return EXIT.done;
  },
};
