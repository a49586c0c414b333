import { clearScreenDown, moveCursor } from 'node:readline';
import stringWidth from 'fast-string-width';
import { createLogUpdate } from 'log-update';

export interface Window {
  columns: number;
  rows: number;
  hasColors: boolean;
}

const PAINT_EVERY_MS = 250;

/** Lines at the foot of the terminal that are painted again and again. What is printed after `erase` stays above them. */
export class Screen {
  private readonly stream = process.stderr;
  // A cursor that is never hidden needs no restoring, after Ctrl-Z or `kill -9` either.
  private readonly update = createLogUpdate(this.stream, { showCursor: true });
  private readonly timer = setInterval(() => this.paint(), PAINT_EVERY_MS).unref();
  private shown: string[] = [];

  constructor(private readonly linesFor: (window: Window) => string[]) {
    this.stream.on('resize', this.paintAfresh);
  }

  paint(): void {
    const { columns, rows } = this.stream;
    // The last row is the cursor's, and terminals differ over a line that fills the last column.
    const lines = this.linesFor({ columns: columns - 1, rows: rows - 1, hasColors: this.stream.hasColors() });
    if (lines.length === 0) this.erase();
    else this.update(lines.join('\n'));
    this.shown = lines;
  }

  erase(): void {
    if (this.shown.length === 0) return;
    // A window that was made narrower has wrapped the lines, which log-update does not know.
    const wraps = (line: string): number => Math.max(0, Math.ceil(stringWidth(line) / this.stream.columns) - 1);
    const added = this.shown.reduce((sum, line) => sum + wraps(line), 0);
    this.update.clear();
    moveCursor(this.stream, 0, -added);
    clearScreenDown(this.stream);
    this.shown = [];
  }

  close(): void {
    clearInterval(this.timer);
    this.stream.off('resize', this.paintAfresh);
    this.erase();
  }

  private readonly paintAfresh = (): void => {
    this.erase();
    this.paint();
  };
}
