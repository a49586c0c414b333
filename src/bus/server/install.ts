import { chmod, mkdir, rename, rm } from 'node:fs/promises';
import { messageOf, TroupeError } from '../../common/errors.js';
import { pinnedRelease, unpackRelease } from './release.js';
import { unpackSystemPackage } from './system-package.js';
import { isAtLeast, OLDEST_VERSION, versionOf } from './version.js';

const SOURCES: Readonly<Record<string, (dir: string) => Promise<string>>> = {
  "the maker's release": (dir) => unpackRelease(pinnedRelease(), dir),
  "the system's package": unpackSystemPackage,
};

/** Puts a working nats-server at `path`, whole or not at all, and returns its version. The caller holds a lock on it. */
export async function installServer(path: string, notify: (text: string) => void): Promise<string> {
  const failures: string[] = [];
  for (const [source, unpack] of Object.entries(SOURCES)) {
    notify(`Fetching nats-server from ${source}.`);
    try {
      return await installFrom(unpack, path);
    } catch (error) {
      failures.push(`${source} (${messageOf(error)})`);
      notify(`Could not use ${failures.at(-1)}.`);
    }
  }
  throw new TroupeError(
    'no-server',
    `Found no nats-server and could fetch neither ${failures.join(' nor ')}; install ${OLDEST_VERSION} or later on the PATH, or name one in TROUPE_NATS_SERVER.`,
  );
}

async function installFrom(unpack: (dir: string) => Promise<string>, path: string): Promise<string> {
  const dir = `${path}.download`;
  await rm(dir, { recursive: true, force: true });
  await mkdir(dir);
  try {
    const program = await unpack(dir);
    await chmod(program, 0o755);
    const version = await versionOf(program);
    if (!version) throw new Error('its program does not run here');
    if (!isAtLeast(version, OLDEST_VERSION)) throw new Error(`its version ${version} is too old`);
    await rename(program, path);
    return version;
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
