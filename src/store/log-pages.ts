// Logs a piece at a time. A log goes by its path under the folder of all logs, which is the same on every host.

import { existsSync } from 'node:fs';
import { open, readdir, stat } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import { type Home, logFolder } from './home.js';
import { isTrail } from './trail.js';

export interface LogEntry {
  file: string;
  name: string;
  size: number;
  /** It lists what an agent did. */
  isTrail: boolean;
}

/** A log's bytes from `start` up to `end`. */
export interface LogPage {
  text: string;
  start: number;
  end: number;
}

export interface Stretch {
  from?: number;
  to?: number;
}

export const CLEANED_NOTICE = '[`troupe clean` removed the start of this log.]\n';
const PAGE_BYTES = 128 * 1024;
const LOG_NAME = /^(?:[^./\\\0][^/\\\0]*\/)+[^./\\\0][^/\\\0]*\.log$/;

export function nameOfLog(home: Home, path: string): string {
  return relative(allLogs(home), path).split(sep).join('/');
}

export function pathOfLog(home: Home, file: string): string {
  if (!LOG_NAME.test(file)) throw new TroupeError('bad-argument', `${JSON.stringify(file)} is not the name of a log.`);
  return join(allLogs(home), ...file.split('/'));
}

/** Those that lie directly in a folder and are not empty, the oldest first. */
export async function logsIn(home: Home, folder: string): Promise<LogEntry[]> {
  const names = existsSync(folder) ? (await readdir(folder)).filter((name) => name.endsWith('.log')) : [];
  const found = await Promise.all(names.sort().map(async (name) => ({ name, stats: await stat(join(folder, name)) })));
  return found
    .filter(({ stats }) => stats.size > 0)
    .sort((a, b) => a.stats.birthtimeMs - b.stats.birthtimeMs)
    .map(({ name, stats: { size } }) => ({
      file: nameOfLog(home, join(folder, name)),
      name: name.slice(0, -'.log'.length),
      size,
      isTrail: isTrail(name),
    }));
}

/** The last page of a stretch. It holds whole characters, and begins with a whole line if it can. */
export async function readPage(path: string, { from = 0, to }: Stretch): Promise<LogPage> {
  const handle = await open(path);
  try {
    const last = Math.min(to ?? Infinity, (await handle.stat()).size);
    const first = Math.min(last, Math.max(from, last - PAGE_BYTES));
    const { buffer } = await handle.read(Buffer.alloc(last - first), 0, last - first, first);
    const skipped = first > from ? startOfLine(buffer) : 0;
    const length = wholeCharacters(buffer);
    return { text: printable(buffer.toString('utf8', skipped, length)), start: first + skipped, end: first + length };
  } finally {
    await handle.close();
  }
}

/** Places that were noted in a log mean nothing once its start is gone. */
export async function wasCleaned(path: string): Promise<boolean> {
  return (await readPage(path, { to: CLEANED_NOTICE.length })).text === CLEANED_NOTICE;
}

function allLogs(home: Home): string {
  return dirname(logFolder(home, 'run'));
}

const isContinuation = (byte: number): boolean => byte >> 6 === 0b10;

function startOfLine(bytes: Buffer): number {
  const afterBreak = bytes.subarray(0, bytes.length / 2).indexOf('\n') + 1;
  return (
    afterBreak ||
    Math.max(
      0,
      bytes.findIndex((byte) => !isContinuation(byte)),
    )
  );
}

/** A writer may be in the middle of a character. */
function wholeCharacters(bytes: Buffer): number {
  const at = bytes.findLastIndex((byte) => !isContinuation(byte));
  const leadingOnes = Math.clz32(~((bytes[at] ?? 0) << 24));
  return at + leadingOnes > bytes.length ? at : bytes.length;
}
