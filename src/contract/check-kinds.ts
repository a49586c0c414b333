// How each kind of check is written, stored and told to a worker. Its code is the file of its name in `src/evidence/checks`.
import { z } from 'zod';
import { code, fenced } from './manifest/markup.js';

interface Spelling {
  /** Of the stored check. The first keeps the text that follows its key in a contract. */
  fields: z.ZodRawShape;
  help: string;
  tell(argument: string): string;
}

/** How a command is run: for how long at most, and whether with no other check beside it. */
const manner = { timeoutMs: z.number().optional(), exclusive: z.boolean().optional() };

/** In the order in which they run: cheap ones first. */
export const checkKinds = {
  file_exists: {
    fields: { path: z.string() },
    help: 'Passes when this file is in the commit.',
    tell: (path) => `${code(path)} exists.`,
  },
  export_matches: {
    fields: { name: z.string() },
    help: 'Passes when an output exports this name with its declared signature.',
    tell: (name) => `${code(name)} is exported as declared.`,
  },
  test_passes: {
    fields: { command: z.string(), junit: z.string().optional(), ...manner },
    help: 'Passes when this shell command exits 0.',
    tell: (command) => `This command exits 0:\n${fenced(command, 'sh')}`,
  },
  reproduces: {
    fields: { command: z.string(), ...manner },
    help: "Passes when this command fails on the base with the task's tests added, and passes on the result.",
    tell: (command) =>
      `This command fails with only your tests added, and passes with your whole change:\n${fenced(command, 'sh')}`,
  },
  manual: {
    fields: { text: z.string() },
    help: 'Passes when a person approves the task. Say what to look at.',
    tell: (text) => `A person approves: ${text}`,
  },
} satisfies Record<string, Spelling>;

export type CheckKind = keyof typeof checkKinds;

type StoredAs<Kind extends string, Fields extends z.ZodRawShape> = z.ZodObject<{ kind: z.ZodLiteral<Kind> } & Fields>;
type Stored = { [Kind in CheckKind]: StoredAs<Kind, (typeof checkKinds)[Kind]['fields']> }[CheckKind];

export const checkNames = Object.keys(checkKinds) as CheckKind[];

export const storedChecks = checkNames.map((kind) =>
  z.object({ kind: z.literal(kind), ...checkKinds[kind].fields }),
) as [Stored, ...Stored[]];

export function fieldOf(kind: CheckKind): string {
  return Object.keys(checkKinds[kind].fields)[0] ?? '';
}

export function argumentOf(check: z.infer<Stored>): string {
  const fields: Record<string, unknown> = check;
  return String(fields[fieldOf(check.kind)] ?? '');
}

/** Only what the check sets, so that it can be laid over defaults. */
export function mannerOf(check: z.infer<Stored> | undefined): { timeoutMs?: number; exclusive?: boolean } {
  if (!check || !('command' in check)) return {};
  const { timeoutMs, exclusive } = check;
  return { ...(timeoutMs !== undefined && { timeoutMs }), ...(exclusive !== undefined && { exclusive }) };
}
