import { closeSync, constants, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { walk } from './files.js';

const READ_BY_GIT = /(^|\/)\.(git|lfsconfig)/;

/** Git waits for ever to read a pipe that stands where its rules or its index should. This ends the wait, and the pipe. */
export function breakPipes(dir: string): Promise<void> {
  return walk(dir, (path, stats) => {
    if (stats.isFIFO() && READ_BY_GIT.test(path)) {
      const pipe = openSync(join(dir, path), constants.O_RDWR | constants.O_NONBLOCK | constants.O_NOFOLLOW);
      rmSync(join(dir, path));
      closeSync(pipe);
    }
    return !/(^|\/)(node_modules|\.venv)$/.test(path);
  });
}
