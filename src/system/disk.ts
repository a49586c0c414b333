import { existsSync, statfsSync } from 'node:fs';
import { TroupeError } from '../common/errors.js';

const LEAST_FREE_BYTES = 64 * 1024;

/** Throws if the disk that holds `dir` is full. Neither git nor an old NATS server says so plainly. */
export function requireSpace(dir: string): void {
  if (!existsSync(dir)) return;
  const { bavail, bsize, blocks } = statfsSync(dir);
  if (blocks === 0 || bavail * bsize >= LEAST_FREE_BYTES) return;
  const advice = 'Free some space, then run `troupe resume`; nothing that was stored is lost';
  throw new TroupeError('storage', `The disk that holds ${dir} is full. ${advice}.`);
}
