import { EventEmitter, once } from 'node:events';
import { spawn } from '@lydell/node-pty';
import xterm from '@xterm/headless';
import { onTestFinished } from 'vitest';
import type { World } from './world.js';

/** Runs a program in a real pseudo-terminal, whose output a real terminal emulator draws. */
export function terminal(
  { dir, env: own }: World,
  [program, ...args]: string[],
  { columns = 100, rows = 30, env = {} }: { columns?: number; rows?: number; env?: Record<string, string> } = {},
) {
  const emulator = new xterm.Terminal({ cols: columns, rows, scrollback: 5000, allowProposedApi: true });
  const pty = spawn(program, args, { name: 'xterm-256color', cols: columns, rows, cwd: dir, env: { ...own, ...env } });
  const changes = new EventEmitter();
  let raw = '';
  let hasEnded = false;
  pty.onData((data) => {
    raw += data;
    emulator.write(data, () => changes.emit('drawn'));
  });
  // Its answers to a program's questions, such as where the cursor is.
  emulator.onData((data) => hasEnded || pty.write(data));
  const ended = new Promise<number>((resolve) =>
    pty.onExit(({ exitCode, signal }) =>
      emulator.write('', () => {
        hasEnded = true;
        changes.emit('drawn');
        resolve(signal ? 128 + signal : exitCode);
      }),
    ),
  );
  onTestFinished(async () => {
    if (!hasEnded) pty.kill('SIGTERM');
    await ended;
  });

  /** The scrollback and the screen. A line that the terminal wrapped is one line. */
  function text() {
    const buffer = emulator.buffer.active;
    const lines = Array.from({ length: buffer.length }, (_, row) => buffer.getLine(row));
    return lines
      .map((line) => `${line?.isWrapped ? '' : '\n'}${line?.translateToString(true)}`)
      .join('')
      .slice(1)
      .trimEnd();
  }

  return {
    emulator,
    ended,
    text,
    /** All that the program wrote, escape sequences included. */
    raw: () => raw,
    type: (keys: string) => pty.write(keys),
    resize(newColumns: number, newRows: number) {
      emulator.resize(newColumns, newRows);
      pty.resize(newColumns, newRows);
    },
    /** Resolves with the text once it matches. */
    async shows(wanted: RegExp | ((text: string) => boolean)) {
      while (!(typeof wanted === 'function' ? wanted(text()) : wanted.test(text()))) {
        if (hasEnded) throw new Error(`It ended without ${wanted}:\n${text()}`);
        await once(changes, 'drawn');
      }
      return text();
    },
  };
}
