// How each kind of check is written in a contract, and how a worker is told of it.
import { code, fenced } from './manifest/markup.js';
import type { Check } from './model.js';

interface Spelling<Kind> {
  /** Where the stored check keeps the text that follows its key. */
  field: Exclude<keyof Extract<Check, { kind: Kind }>, 'kind'>;
  help: string;
  tell(argument: string): string;
}

export const checkKinds: { [Kind in Check['kind']]: Spelling<Kind> } = {
  file_exists: {
    field: 'path',
    help: 'Passes when this file is in the commit.',
    tell: (path) => `${code(path)} exists.`,
  },
  export_matches: {
    field: 'name',
    help: 'Passes when an output exports this name with its declared signature.',
    tell: (name) => `${code(name)} is exported as declared.`,
  },
  test_passes: {
    field: 'command',
    help: 'Passes when this shell command exits 0.',
    tell: (command) => `This command exits 0:\n${fenced(command, 'sh')}`,
  },
  reproduces: {
    field: 'command',
    help: "Passes when this command fails on the base with the task's tests added, and passes on the result.",
    tell: (command) =>
      `This command fails with only your tests added, and passes with your whole change:\n${fenced(command, 'sh')}`,
  },
  manual: {
    field: 'text',
    help: 'Passes when a person approves the task. Say what to look at.',
    tell: (text) => `A person approves: ${text}`,
  },
};

export function argumentOf(check: Check): string {
  const fields: Record<string, string> = check;
  return fields[checkKinds[check.kind].field] ?? '';
}
