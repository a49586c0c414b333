import { join, resolve } from 'node:path';
import envPaths from 'env-paths';

/** Where Troupe keeps what it can fetch or make again. The folder may not exist yet. */
export function cacheDir(): string {
  return resolve(process.env.TROUPE_CACHE_DIR || envPaths('troupe', { suffix: '' }).cache);
}

/** For folders that last as long as one worker or command. */
export function scratchDir(): string {
  return join(cacheDir(), 'scratch');
}
