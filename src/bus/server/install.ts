// Each of these puts a working nats-server in the cache, whole or not at all. The caller holds the cache's lock.
import { chmod, mkdir, rename, rm } from 'node:fs/promises';
import { messageOf, TroupeError } from '../../common/errors.js';
import { inCache } from './cache.js';
import type { Patience } from './download.js';
import { pinnedRelease, unpackRelease } from './release.js';
import { unpackSystemPackage } from './system-package.js';
import { isAtLeast, OLDEST_VERSION, type ServerBinary, versionOf } from './version.js';

type Notify = (text: string) => void;

const SOURCES: Readonly<Record<string, (notify: Notify) => Promise<ServerBinary>>> = {
  "the maker's release": installRelease,
  "the system's package": () => installFrom(unpackSystemPackage),
};

/** From the first source that works. */
export async function installServer(notify: Notify): Promise<ServerBinary> {
  const failures: string[] = [];
  for (const [source, install] of Object.entries(SOURCES)) {
    notify(`Fetching nats-server from ${source}.`);
    try {
      return await install(notify);
    } catch (error) {
      failures.push(`${source} (${messageOf(error)})`);
      notify(`Could not use ${failures.at(-1)}.`);
    }
  }
  throw new TroupeError(
    'no-server',
    `Found no nats-server and could fetch neither ${failures.join(' nor ')}. ` +
      'Set HTTPS_PROXY if you are behind a proxy, or name a mirror in TROUPE_NATS_MIRROR. ' +
      `Or install ${OLDEST_VERSION} or later (with Homebrew: \`brew install nats-server\`), on the PATH or named in TROUPE_NATS_SERVER.`,
  );
}

export function installRelease(notify: Notify, patience?: Patience): Promise<ServerBinary> {
  return installFrom((dir) => unpackRelease(pinnedRelease(), dir, notify, patience));
}

async function installFrom(unpack: (dir: string) => Promise<string>): Promise<ServerBinary> {
  const dir = inCache('nats-server.download');
  await rm(dir, { recursive: true, force: true });
  await mkdir(dir);
  try {
    const program = await unpack(dir);
    await chmod(program, 0o755);
    const version = await versionOf(program);
    if (!version) throw new Error('its program does not run here');
    if (!isAtLeast(version, OLDEST_VERSION)) throw new Error(`its version ${version} is too old`);
    const path = inCache(version, 'nats-server');
    await mkdir(inCache(version), { recursive: true });
    await rename(program, path);
    return { path, version };
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
