import { Command, CommanderError } from 'commander';
import { TroupeError } from '../common/errors.js';
import { packageVersion } from '../common/package-path.js';
import { EXIT } from './command.js';
import { commands } from './commands/index.js';
import { type CommandDefinition, Invocation } from './invocation.js';
import { printFailure } from './print/failure.js';
import { ONE_FILE_EACH } from './slips.js';
import { withoutCommand } from './without-command.js';

const GLOBAL_OPTIONS = {
  '-C <dir>': 'run as if started in this folder',
  '--json': 'print one JSON document, and progress on standard error',
  '--goal-file <file>': 'take the goal from a Markdown or text file; alone, or with `plan`',
  '--attach <file>': 'give a goal or `amend` a text file or an image; may be repeated',
  '--yes': 'approve plans without asking',
  '--team <name>': "the team (default: the repository folder's name)",
  '--nats <url>': 'use this NATS server or cluster',
  '--agent <name>': 'the default agent',
  '--concurrency <n>': 'workers at once',
  '--budget <amount>': 'tokens, such as 500k, or money, such as 5usd',
};

/** Resolves with the exit code. It never rejects. */
export async function runProgram(argv: string[]): Promise<number> {
  let chosen: { definition: CommandDefinition; invocation: Invocation } | undefined;
  const program = new Command('troupe').exitOverride().configureOutput({ outputError: () => {} });
  program.configureHelp({ showGlobalOptions: true });
  program.version(packageVersion());

  const define = (command: Command, definition: CommandDefinition, options = definition.options ?? {}): void => {
    command.description(definition.summary).addHelpText('after', `\nExample:\n  ${definition.example}`);
    for (const [flags, description] of Object.entries(options)) {
      if (flags.startsWith('--attach'))
        command.option(flags, description, (file, files: string[] = []) => [...files, file]);
      else command.option(flags, description);
    }
    command.action(() => {
      // Commander takes the program's own flags after any command.
      if (program.opts().goalFile !== undefined && command !== program && command.name() !== 'plan')
        command.error(`--goal-file does not go with \`${command.name()}\`. Give it alone, or with \`plan\`.`);
      if (program.opts().attach && command !== program && !['plan', 'amend'].includes(command.name()))
        command.error(`--attach does not go with \`${command.name()}\`. Give it with a goal, or with \`amend\`.`);
      chosen = { definition, invocation: new Invocation(command.args, command.optsWithGlobals()) };
    });
  };
  define(program.arguments(withoutCommand.usage), withoutCommand, GLOBAL_OPTIONS);
  for (const definition of commands)
    define(program.command(definition.usage).helpGroup(`${definition.group}:`), definition);
  program
    .commandsGroup(`${commands.at(-1)?.group}:`)
    .helpCommand('help [command]', "show a command's flags, with an example");

  try {
    program.parse(argv, { from: 'user' });
    return chosen ? await chosen.invocation.perform(chosen.definition) : EXIT.done;
  } catch (error) {
    if (!(error instanceof CommanderError)) return printFailure(error, argv.includes('--json'));
    if (error.exitCode === 0) return EXIT.done;
    const named = program.commands.find((command) => command.name() === program.args[0]);
    const help = named
      ? `\`troupe ${named.name()} --help\` shows its use.`
      : '`troupe --help` lists the commands and flags.';
    const message = `${error.message.replace(/^error: /, '')}\n${hintFor(error, named ?? program)}${help}`;
    return printFailure(new TroupeError('usage', message), argv.includes('--json'));
  }
}

function hintFor({ code }: CommanderError, command: Command): string {
  if (code === 'commander.excessArguments' && command.optsWithGlobals().attach) return `${ONE_FILE_EACH}.\n`;
  const takesWords = command.registeredArguments.some(({ variadic }) => variadic);
  return code === 'commander.unknownOption' && takesWords
    ? 'If that is part of your words, put them in quotes. If they begin with a dash, also put `--` before them.\n'
    : '';
}
