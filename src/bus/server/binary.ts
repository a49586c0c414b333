import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { messageOf, TroupeError } from '../../common/errors.js';
import { cacheDir } from '../../system/cache.js';
import { withLock } from '../../system/lock.js';
import { cachedServer, cacheLock } from './cache.js';
import { noteTry } from './renew.js';
import { firstUsable, isAtLeast, OLDEST_VERSION, type ServerBinary, versionOf } from './version.js';

/** A nats-server: from `TROUPE_NATS_SERVER`, the PATH, /usr/sbin or Troupe's cache, or else fetched into that cache. */
export async function findServer(notify: (text: string) => void = () => {}): Promise<ServerBinary> {
  return (await installedServer()) ?? fetchServer(notify);
}

/** As `findServer`, but it fetches nothing. */
export async function installedServer(): Promise<ServerBinary | undefined> {
  const named = process.env.TROUPE_NATS_SERVER;
  if (named) return namedServer(named);
  // A relative entry of the PATH would let the repository at hand supply the program.
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(isAbsolute), '/usr/sbin'];
  return (await firstUsable(folders.map((folder) => join(folder, 'nats-server')))) ?? cachedServer();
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

async function fetchServer(notify: (text: string) => void): Promise<ServerBinary> {
  const { installServer } = await import('./install.js');
  try {
    return await withLock(cacheLock(), async () => {
      const fetchedMeanwhile = await cachedServer();
      if (fetchedMeanwhile) return fetchedMeanwhile;
      await noteTry();
      return installServer(notify);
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
