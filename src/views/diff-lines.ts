// One file's diff as numbered lines, a page at a time. Only a line feed ends a line, as for git.
import { decodeExactly } from '../common/exact-text.js';

export interface DiffLine {
  kind: 'same' | 'added' | 'deleted';
  /** Its numbers before and after. */
  old?: number;
  new?: number;
  text: string;
  /** How many bytes follow `text`, in a line that is too long to show. */
  rest?: number;
  /** It is the file's last, and no line feed ends it. */
  isUnended?: boolean;
}

/** Unchanged lines that the diff leaves out, by the numbers of the first. */
export interface DiffGap {
  kind: 'gap';
  old: number;
  new: number;
  count: number;
  /** The declaration that the next lines are in. */
  text: string;
}

export type DiffRow = DiffLine | DiffGap;

export interface DiffPage {
  rows: DiffRow[];
  /** The place of its first row among all, how many there are, and how many a page has. */
  start: number;
  total: number;
  size: number;
}

/** A row whose text is not yet decoded, since most rows of a long diff are only counted. */
export type RawRow = (Omit<DiffLine, 'text'> | Omit<DiffGap, 'text'>) & { source: Buffer; from: number; to: number };

export const PAGE_ROWS = 1000;
const LONGEST_LINE_BYTES = 2000;
const LINE_FEED = 10;
const BACKSLASH = 92;
const KINDS: Record<number, DiffLine['kind']> = { 32: 'same', 43: 'added', 45: 'deleted' };

/** The lines of a whole file. */
export function* rowsOfFile(source: Buffer, kind: DiffLine['kind']): Generator<RawRow> {
  for (let from = 0, number = 1; from < source.length; number++) {
    const to = endOfLine(source, from);
    const [old, now] = [kind === 'added' ? undefined : number, kind === 'deleted' ? undefined : number];
    yield { kind, old, new: now, isUnended: to === source.length || undefined, source, from, to };
    from = to + 1;
  }
}

/** The rows of git's patch of one file, which has `length` lines afterwards. */
export function* rowsOfPatch(source: Buffer, length: number): Generator<RawRow> {
  let [old, now] = [1, 1];
  for (let from = source.indexOf('\n@@ ') + 1; from > 0 && from < source.length; ) {
    const to = endOfLine(source, from);
    const kind = KINDS[source.readUInt8(from)];
    if (kind) {
      const numbers = { old: kind === 'added' ? undefined : old++, new: kind === 'deleted' ? undefined : now++ };
      yield { kind, ...numbers, isUnended: source[to + 1] === BACKSLASH || undefined, source, from: from + 1, to };
    } else if (source[from] !== BACKSLASH) {
      const [header = '', first] = /^@@ -\S+ \+(\d+)\S* @@ ?/.exec(source.toString('latin1', from, to)) ?? [];
      const count = Number(first) - now;
      if (count > 0) {
        yield { kind: 'gap', old, new: now, count, source, from: from + header.length, to };
        [old, now] = [old + count, now + count];
      }
    }
    from = to + 1;
  }
  if (now <= length) yield { kind: 'gap', old, new: now, count: length - now + 1, source, from: 0, to: 0 };
}

export function countLines(source: Buffer): number {
  let count = 0;
  for (let from = 0; from < source.length; from = endOfLine(source, from) + 1) count++;
  return count;
}

export function pageOf(all: Iterable<RawRow>, start: number, size = PAGE_ROWS): DiffPage {
  const rows: DiffRow[] = [];
  let total = 0;
  for (const row of all) if (total++ >= start && rows.length < size) rows.push(decoded(row));
  return { rows, start, total, size };
}

/** The place of the first row that reaches a line of one side, or else of the last row. */
export function placeOf(all: Iterable<RawRow>, side: 'old' | 'new', line: number): number {
  let place = -1;
  for (const row of all) {
    place++;
    if ((row[side] ?? 0) + (row.kind === 'gap' ? row.count - 1 : 0) >= line) break;
  }
  return Math.max(place, 0);
}

function decoded({ source, from, to, ...row }: RawRow): DiffRow {
  let end = Math.min(to, from + LONGEST_LINE_BYTES);
  // Not through a letter.
  for (let back = 0; back < 3 && end < to && source.readUInt8(end) >> 6 === 2; back++) end--;
  return { ...row, text: decodeExactly(source.subarray(from, end)), ...(end < to && { rest: to - end }) };
}

function endOfLine(source: Buffer, from: number): number {
  const end = source.indexOf(LINE_FEED, from);
  return end === -1 ? source.length : end;
}
