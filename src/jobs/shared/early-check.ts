// How the check of a base that begins during planning is known to the run that then needs it, in whichever process.
import { rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Check } from '../../contract/model.js';
import type { Session } from '../../session/session.js';
import { claimsIn, pruneClaims } from '../../system/claims.js';
import { tryLock } from '../../system/lock.js';
import { digest, namesIn } from '../../workspace/files.js';
import { announcing, type Showing } from './check-progress.js';

/** A long wait looks seldom: on macOS each look at another process starts `ps`. */
const LOOK_EVERY_MS = { first: 10, longest: 500 };

export type CommandCheck = Extract<Check, { command: string }>;

/** Returns its release, or undefined if another goal is at this very check. */
export function claimEarlyCheck(session: Session, base: string, check: CommandCheck): (() => void) | undefined {
  const dir = claimsDir(session);
  // What killed processes left would otherwise pile up.
  for (const lock of namesIn(dir).map((name) => join(dir, name)))
    if (claimsIn(lock).length > 0 && pruneClaims(lock).length === 0) rmdirIfEmpty(lock);
  return tryLock(lockOf(session, base, check));
}

export function isCheckedEarly(session: Session, base: string, check: CommandCheck): boolean {
  return pruneClaims(lockOf(session, base, check)).length > 0;
}

export async function untilCheckedEarly(
  session: Session,
  base: string,
  check: CommandCheck,
  signal: AbortSignal,
): Promise<void> {
  const since = performance.now();
  while (isCheckedEarly(session, base, check)) {
    const ms = Math.min(LOOK_EVERY_MS.first + (performance.now() - since) / 100, LOOK_EVERY_MS.longest);
    await sleep(ms, undefined, { signal });
  }
}

/** With `resumed`, it first takes back what a host that died has left standing. */
export function showingEarly(session: Session, run: string, resumed: boolean): Showing {
  return announcing(session, { run, job: `${run}-base`, on: 'base', resumed });
}

function claimsDir({ home }: Session): string {
  return join(home.stateDir, 'checks', 'early');
}

function lockOf(session: Session, base: string, { command }: CommandCheck): string {
  return join(claimsDir(session), digest([base, command]));
}

function rmdirIfEmpty(dir: string): void {
  try {
    rmdirSync(dir);
  } catch {
    // It has just been taken, or removed.
  }
}
