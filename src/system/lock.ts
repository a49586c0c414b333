import { renameSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../common/errors.js';
import { pruneClaims } from './claims.js';
import { makeFolder } from './folders.js';
import { newClaim } from './identity.js';

/**
 * Takes the lock and returns its release, or undefined while a living process holds it.
 *
 * The lock is a folder with its holder's claim inside. A rename replaces an empty folder and never a full one, and a
 * dead holder's claim is removed by its unique name, so of several that take over at once exactly one wins.
 */
export function tryLock(path: string): (() => void) | undefined {
  if (pruneClaims(path).length > 0) return undefined;
  const claim = newClaim();
  const draft = `${path}.${claim}`;
  try {
    makeFolder(join(draft, claim));
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (isOccupied(error)) return undefined;
    throw error;
  }
  return () => release(path, claim);
}

/** Waits for the lock, and holds it while `fn` runs. It is not reentrant. */
export async function withLock<T>(path: string, fn: () => Promise<T>): Promise<T> {
  for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 2, 20)) {
    const unlock = tryLock(path);
    if (unlock) {
      try {
        return await fn();
      } finally {
        unlock();
      }
    }
    await sleep(pauseMs);
  }
}

function release(path: string, claim: string): void {
  try {
    rmdirSync(join(path, claim));
    rmdirSync(path);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT' && !isOccupied(error)) throw error;
  }
}

function isOccupied(error: unknown): boolean {
  return codeOf(error) === 'ENOTEMPTY' || codeOf(error) === 'EEXIST';
}
