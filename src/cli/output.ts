import { fstatSync, writeFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { codeOf } from '../common/errors.js';
import { EXIT } from './command.js';

/** Returns a function that waits until all output is out, and makes a failure of a success whose output was lost. */
export function watchOutput(): (code: number) => Promise<number> {
  const { stdout, stderr } = process;
  let lost = false;
  stderr.on('error', () => {});
  stdout.on('error', (error: Error) => {
    // A reader that has gone, as with `| head`, is no fault.
    if (lost || codeOf(error) === 'EPIPE' || codeOf(error) === 'ECONNRESET') return;
    lost = true;
    const advice = 'Send it somewhere else; what the command did stays done';
    stderr.write(`error: Standard output could not be written (${error.message}). ${advice}.\n`);
  });
  if (fstatSync(stdout.fd).isFile()) stdout._write = writeWhole;

  return async (code) => {
    for (const stream of [stdout, stderr]) {
      if (stream.writableLength > 0) await new Promise((resolve) => stream.write('', resolve));
      // The error of a write comes a moment after it.
      await setImmediate();
    }
    return code === EXIT.done && lost ? EXIT.failed : code;
  };
}

/** Node takes a write for done when only a part of it fitted on the disk. */
function writeWhole(chunk: Buffer, _: BufferEncoding, done: (error?: Error) => void): void {
  try {
    writeFileSync(process.stdout.fd, chunk);
    done();
  } catch (error) {
    done(error as Error);
  }
}
