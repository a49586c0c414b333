// Fetched servers lie in `<cache>/<platform>/<version>/`.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheDir } from '../../system/cache.js';
import { firstUsable, isAtLeast, type ServerBinary } from './version.js';

export function inCache(...names: string[]): string {
  return join(cacheDir(), `${process.platform}-${process.arch}`, ...names);
}

/** Held by whoever fetches into the cache. */
export function cacheLock(): string {
  return inCache('nats-server.lock');
}

/** The newest that runs. */
export async function cachedServer(): Promise<ServerBinary | undefined> {
  const versions = (await readdir(inCache()).catch(() => []))
    .filter((name) => /^\d/.test(name))
    .sort((a, b) => (isAtLeast(a, b) ? -1 : 1));
  const [newest, unversioned] = await Promise.all([
    firstUsable(versions.map((version) => inCache(version, 'nats-server'))),
    // Where Troupe 0.1 keeps its own.
    firstUsable([inCache('nats-server')]),
  ]);
  return newest && (!unversioned || isAtLeast(newest.version, unversioned.version)) ? newest : unversioned;
}
