import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { messageOf, TroupeError } from '../../common/errors.js';
import { cacheDir } from '../../system/cache.js';
import { withLock } from '../../system/lock.js';
import { isAtLeast, OLDEST_VERSION, versionOf } from './version.js';

export interface ServerBinary {
  path: string;
  version: string;
}

/** A nats-server: from `TROUPE_NATS_SERVER`, the PATH, /usr/sbin or Troupe's cache, or else fetched into that cache. */
export async function findServer(notify: (text: string) => void = () => {}): Promise<ServerBinary> {
  return (await installedServer()) ?? fetchServer(cachedPath(), notify);
}

/** As `findServer`, but it fetches nothing. */
export async function installedServer(): Promise<ServerBinary | undefined> {
  const named = process.env.TROUPE_NATS_SERVER;
  if (named) return namedServer(named);
  // A relative entry of the PATH would let the repository at hand supply the program.
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(isAbsolute), '/usr/sbin'];
  return firstUsable([...folders.map((folder) => join(folder, 'nats-server')), cachedPath()]);
}

function cachedPath(): string {
  return join(cacheDir(), `${process.platform}-${process.arch}`, 'nats-server');
}

async function namedServer(name: string): Promise<ServerBinary> {
  const path = name.includes('/') ? resolve(name) : name;
  const version = await versionOf(path);
  if (version && isAtLeast(version, OLDEST_VERSION)) return { path, version };
  const fault = version ? `is version ${version}` : 'does not run as a nats-server';
  throw new TroupeError(
    'bad-server',
    `TROUPE_NATS_SERVER names ${path}, which ${fault}; name a nats-server ${OLDEST_VERSION} or later, or unset it.`,
  );
}

async function firstUsable(paths: string[]): Promise<ServerBinary | undefined> {
  for (const path of paths.filter(existsSync)) {
    const version = await versionOf(path);
    if (version && isAtLeast(version, OLDEST_VERSION)) return { path, version };
  }
  return undefined;
}

async function fetchServer(path: string, notify: (text: string) => void): Promise<ServerBinary> {
  const { installServer } = await import('./install.js');
  try {
    return await withLock(`${path}.lock`, async () => {
      const fetchedMeanwhile = await firstUsable([path]);
      return fetchedMeanwhile ?? { path, version: await installServer(path, notify) };
    });
  } catch (error) {
    if (error instanceof TroupeError) throw error;
    throw new TroupeError(
      'no-server',
      `Cannot fetch nats-server into ${cacheDir()} (${messageOf(error)}); name a folder that you can write to in TROUPE_CACHE_DIR.`,
      { cause: error },
    );
  }
}
