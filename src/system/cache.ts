import { resolve } from 'node:path';
import envPaths from 'env-paths';

/** Where Troupe keeps what it can fetch or make again. The folder may not exist yet. */
export function cacheDir(): string {
  return resolve(process.env.TROUPE_CACHE_DIR || envPaths('troupe', { suffix: '' }).cache);
}
