import { TroupeError } from '../common/errors.js';
import { printableLine } from '../common/printable.js';

/** Lines and columns count from 1. In an object they are 0, and `file` is the way to the value. */
export interface Place {
  file: string;
  line: number;
  column: number;
  /** The line as written, or a part of a long one, and which of its characters are meant. */
  excerpt?: { text: string; start: number; length: number };
}

export interface Diagnostic extends Place {
  code: string;
  /** What is wrong, then what to do. */
  message: string;
  /** The end of `message`: what to do. */
  advice?: string;
}

export class ContractError extends TroupeError {
  override readonly name: string = 'ContractError';

  constructor(
    readonly errors: Diagnostic[],
    readonly warnings: Diagnostic[] = [],
  ) {
    super('contract', errors.map((error) => printableLine(`${where(error)}: ${error.message}`)).join('\n'));
  }
}

export function diagnostic(code: string, problem: string, advice: string, place: Place): Diagnostic {
  return { code, message: `${problem}. ${advice}`, advice, ...place };
}

/** Ends without a line break. */
export function renderDiagnostic(d: Diagnostic, severity: 'error' | 'warning'): string {
  const problem = d.advice ? d.message.slice(0, -`. ${d.advice}`.length) : d.message;
  const location = [printableLine(where(d)), ...underlined(d)].map((line) => `  ${line}`).join('\n');
  const parts = [`${severity}: ${printableLine(problem)} [${d.code}]`, location, printableLine(d.advice ?? '')];
  return parts.filter(Boolean).join('\n\n');
}

function where({ file, line, column }: Place): string {
  return line > 0 ? `${file}:${line}:${column}` : file;
}

function underlined({ line, excerpt }: Place): string[] {
  if (!excerpt) return [];
  const { text, start, length } = excerpt;
  const indent = ' '.repeat(widthOf(shown(text.slice(0, start))));
  const carets = '^'.repeat(Math.max(1, widthOf(shown(text.slice(start, start + length)))));
  return [`${line} | ${shown(text)}`, `${' '.repeat(String(line).length)} | ${indent}${carets}`];
}

function shown(text: string): string {
  return printableLine(text.replaceAll('\t', ' '));
}

// Not the library that the board uses, which is slow to load: every start loads this file.
const WIDE = /[\p{sc=Han}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u30ff\uff01-\uff60]/gu;

function widthOf(text: string): number {
  return [...text.replace(/\p{M}/gu, '')].length + (text.match(WIDE)?.length ?? 0);
}
