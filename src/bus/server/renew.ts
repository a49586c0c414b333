// A server in the cache that is older than the pinned release is only a stopgap.
import { stat, writeFile } from 'node:fs/promises';
import { messageOf } from '../../common/errors.js';
import { digest } from '../../common/slug.js';
import { tryLock } from '../../system/lock.js';
import { cacheLock, inCache } from './cache.js';
import type { Patience } from './download.js';
import { isAtLeast, PINNED_VERSION, type ServerBinary } from './version.js';

const BETWEEN_TRIES_MS = 24 * 3_600_000;
/** A server is at hand, and a command waits. */
const BRIEF: Patience = { tries: 1, silenceMs: 10_000, wholeMs: 180_000 };
const ROUTE = ['TROUPE_NATS_MIRROR', 'HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY', 'http_proxy', 'https_proxy', 'no_proxy'];

/** The pinned release in place of an older server from the cache, if it can be had. Otherwise the one given. */
export async function renewed(server: ServerBinary, notify: (text: string) => void = () => {}): Promise<ServerBinary> {
  const isStopgap = !process.env.TROUPE_NATS_SERVER && server.path.startsWith(`${inCache()}/`);
  if (!isStopgap || isAtLeast(server.version, PINNED_VERSION) || (await wasTriedLately())) return server;
  let unlock: (() => void) | undefined;
  try {
    unlock = tryLock(cacheLock());
    if (!unlock) return server;
    await noteTry();
    notify(`Fetching nats-server ${PINNED_VERSION}, to replace ${server.version}.`);
    return await (await import('./install.js')).installRelease(notify, BRIEF);
  } catch (error) {
    // Without the lock the cache is read-only, and its server is meant to stay.
    if (unlock) notify(`Could not fetch it (${messageOf(error)}). Going on with ${server.version} for a day.`);
    return server;
  } finally {
    unlock?.();
  }
}

/** So that an offline machine does not wait for the release at each start. */
export function noteTry(): Promise<void> {
  return writeFile(stamp(), '');
}

async function wasTriedLately(): Promise<boolean> {
  const stats = await stat(stamp()).catch(() => undefined);
  return stats !== undefined && Math.abs(Date.now() - stats.mtimeMs) < BETWEEN_TRIES_MS;
}

/** Another mirror or proxy is worth a try at once. */
function stamp(): string {
  const route = JSON.stringify([PINNED_VERSION, ...ROUTE.map((name) => process.env[name] ?? '')]);
  return inCache(`tried-${digest(route, 8)}`);
}
