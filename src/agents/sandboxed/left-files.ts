// Reading what an agent left in a folder of its own, where a link or a pipe may stand in a file's place.
import { closeSync, constants, fstatSync, openSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { isUnder } from '../../sandbox/mounts.js';

const MOST_BYTES = 256 * 1024 * 1024;

/** Undefined unless it is a plain file within `folder`. The agent may be changing the way to it meanwhile. */
export function textLeftIn(folder: string, path: string, mostBytes = MOST_BYTES): string | undefined {
  let file: number | undefined;
  try {
    const [top, real] = [realpathSync(folder), realpathSync(join(folder, path))];
    if (!isUnder(real, top)) return undefined;
    file = openSync(real, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    const opened = process.platform === 'linux' ? readlinkSync(`/proc/self/fd/${file}`) : real;
    const stats = fstatSync(file);
    const isPlain = isUnder(opened, top) && stats.isFile() && stats.size <= mostBytes;
    return isPlain ? new TextDecoder().decode(readFileSync(file)) : undefined;
  } catch {
    return undefined;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
