import stringWidth from 'fast-string-width';
import { printableLine } from '../../common/printable.js';

/** Rows as aligned lines. A cell wider than `widest` sticks out, and does not widen its column. */
export function table(rows: readonly (readonly string[])[], indent = '', widest = 40): string {
  const cells = rows.map((row) => row.map(printableLine));
  const widths: number[] = [];
  for (const row of cells)
    for (const [column, cell] of row.entries())
      widths[column] = Math.max(widths[column] ?? 0, Math.min(stringWidth(cell), widest));
  const pad = (cell: string, column: number): string =>
    cell + ' '.repeat(Math.max(0, (widths[column] ?? 0) - stringWidth(cell)));
  return cells.map((row) => `${indent}${row.map(pad).join('  ')}`.trimEnd()).join('\n');
}

/** A status as the verb of a sentence. */
export function standing(status: string): string {
  return status === 'failed' ? 'has failed' : `is ${status}`;
}
