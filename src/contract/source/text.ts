import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { codeOf, messageOf, TroupeError } from '../../common/errors.js';
import { limits } from '../../common/limits.js';
import type { Place } from '../diagnostic.js';
import { refusal, startOf } from './source.js';

const EXCERPT_MARGIN = 100;

export async function readText(file: string): Promise<string> {
  const bytes = await buffer(createReadStream(file, { end: limits.contractBytes })).catch((error: unknown) => {
    throw unreadable(file, error);
  });
  refuseIfLarge(bytes.length, file);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw refusal('syntax', 'the file is not UTF-8 text', 'Save it as UTF-8.', startOf(file));
  }
}

/** Without a byte-order mark, and with one kind of line end. */
export function cleanText(text: string, file: string): string {
  refuseIfLarge(Buffer.byteLength(text), file);
  if (text.includes('\0')) throw refusal('syntax', 'the file is not UTF-8 text', 'Save it as UTF-8.', startOf(file));
  return text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
}

export type Placer = (start: number, end?: number) => Place;

/** Turns offsets in the text into places. */
export function placer(text: string, file: string): Placer {
  let starts: number[] | undefined;
  return (start, end = start + 1) => {
    starts ??= lineStarts(text);
    const line = countUpTo(starts, start);
    const lineStart = starts[line - 1] ?? 0;
    const from = Math.max(lineStart, start - EXCERPT_MARGIN);
    const to = Math.min((starts[line] ?? text.length + 1) - 1, start + EXCERPT_MARGIN);
    const excerpt = { text: text.slice(from, to), start: start - from, length: Math.min(end, to) - start };
    return { file, line, column: start - lineStart + 1, excerpt };
  };
}

function lineStarts(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) starts.push(at + 1);
  return starts;
}

function countUpTo(sorted: number[], value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0) <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

function refuseIfLarge(bytes: number, file: string): void {
  if (bytes <= limits.contractBytes) return;
  const problem = `the file is over the limit of ${limits.contractBytes / 2 ** 20} MB for a contract`;
  throw refusal('too-large', problem, 'Move long text into files and list them under `inputs`.', startOf(file));
}

function unreadable(file: string, cause: unknown): TroupeError {
  if (codeOf(cause) === 'ENOENT')
    return new TroupeError('no-file', `${file} does not exist. Check the path.`, { cause });
  const reason = codeOf(cause) === 'EISDIR' ? 'it is a folder. Name the file in it.' : messageOf(cause);
  return new TroupeError('unreadable-file', `${file} cannot be read: ${reason}`, { cause });
}
