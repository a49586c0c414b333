import { EXIT } from '../command.js';
import type { CommandDefinition, Invocation } from '../invocation.js';

export const init: CommandDefinition = {
  usage: 'init',
  summary: "write a troupe.yaml with the project's own checks, and members that fit its code",
  example: 'troupe init',
  async run(invocation) {
    const [setup, { inForce }, { noteOn }, { table }] = await Promise.all([
      import('../../setup/init.js'),
      import('../../setup/project-commands.js'),
      import('../../setup/settings-text.js'),
      import('../print/table.js'),
    ]);
    const { file, checks, build, hooks, members, agents, sandbox, unreadable } = await setup.init('.', process.env);
    for (const [path, cause] of unreadable) invocation.say(`warning: ${path} was passed over: ${cause}.`);
    const listed = (title: string, rows: string[][]): string =>
      rows.length > 0 ? `${title}:\n${table(rows, '  ')}` : '';
    const rows = (isOn: boolean): string[][] => [
      ...(isOn && build ? [['build', build]] : []),
      ...checks.flatMap((check) =>
        check.enabled === isOn ? [[check.purpose, check.command], ...(check.doubt ? [['', noteOn(check)]] : [])] : [],
      ),
      ...hooks.flatMap(({ hook, note, enabled }) => (enabled === isOn ? [[hook, note]] : [])),
    ];
    const hasTests = checks.some(({ purpose, enabled }) => purpose === 'test' && enabled);
    invocation.print({ ok: true, file, commands: inForce(checks), hooks, members, agents, sandbox }, () =>
      [
        `Wrote ${file}.`,
        listed('Checks, which were not run', rows(true)),
        listed('Written as comments', rows(false)),
        hasTests ? '' : 'No test command was found that is safe to run. Add yours under `verification`.',
        listed(
          'Members',
          members.map(({ name, paths }) => [name, paths.join(', ')]),
        ) || 'The code suggests no members. A plan makes them as it needs them.',
        sandbox
          ? 'Workers, checks and installs will run in a sandbox.'
          : `The sandbox cannot start here, so workers will have your rights. \`${invocation.program} doctor\` says why.`,
        `Look it over and commit it. \`${invocation.program} doctor --checks\` tries the checks.`,
      ]
        .filter(Boolean)
        .join('\n\n'),
    );
    if (!checks.some(({ enabled }) => enabled) || !(await wantsTrial(invocation))) return EXIT.done;
    return (await import('../flows/try-checks.js')).tryChecks(invocation);
  },
};

async function wantsTrial({ json, isLive, signal }: Invocation): Promise<boolean> {
  if (json || !isLive || !process.stdin.isTTY) return false;
  const { confirm } = await import('@clack/prompts');
  const message = 'Try the checks now, in a worktree? It spends no token.';
  return (await confirm({ message, output: process.stderr, signal })) === true;
}
