import { styleText } from 'node:util';
import stringWidth from 'fast-string-width';
import { printableLine } from '../../common/printable.js';
import type { Window } from './screen.js';

export type Style = 'bold' | 'dim' | 'green' | 'cyan' | 'yellow' | 'red';
export type Cell = string | [text: string, style: Style];

// More than any window is wide. Measuring text is slow, and a reason can be pages long.
const LONGEST = 500;
const characters = new Intl.Segmenter();

/** Cells side by side, as one line that fits the window and cannot drive the terminal. */
export function line({ columns, hasColors }: Window, ...cells: Cell[]): string {
  let room = columns;
  const drawn = cells.map((cell) => {
    const [text, style] = typeof cell === 'string' ? [cell] : cell;
    const kept = fitted(text, room);
    room = kept.endsWith('…') && stringWidth(kept) >= room - 1 ? 0 : room - stringWidth(kept);
    return style && hasColors && kept ? styleText(style, kept) : kept;
  });
  return drawn.join('').trimEnd();
}

/** A text for each row, as a column: cut to `widest`, padded to one width, and followed by a gap. */
export function column<Row>(
  rows: readonly Row[],
  textOf: (row: Row) => string,
  widest: number,
  align: 'left' | 'right' = 'left',
): string[] {
  const kept = rows.map((row) => fitted(textOf(row), Math.floor(widest)));
  const width = Math.max(0, ...kept.map((text) => stringWidth(text)));
  return kept.map((text) => {
    const padding = ' '.repeat(width - stringWidth(text));
    return `${align === 'left' ? text + padding : padding + text}${width > 0 ? '  ' : ''}`;
  });
}

function fitted(text: string, width: number): string {
  const whole = printableLine(text.slice(0, LONGEST));
  if (stringWidth(whole) <= width) return whole;
  let used = 0;
  for (const { segment, index } of characters.segment(whole)) {
    used += stringWidth(segment);
    if (used >= width) return width > 0 ? `${whole.slice(0, index)}…` : '';
  }
  return whole;
}
