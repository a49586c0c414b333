// Which checks of one repository may run at the same time, over all of Troupe's processes on this machine.
import { existsSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pruneClaims } from '../system/claims.js';
import { makeFolder } from '../system/folders.js';
import { newClaim } from '../system/identity.js';
import { tryLock } from '../system/lock.js';

/** A long wait looks seldom: on macOS each look at another process starts `ps`. */
const LOOK_EVERY_MS = { first: 25, longest: 1000 };
const CROWDED = 'crowded';
/** As long as a task may take by default. */
const WAIT_FOR_WORKERS_MS = 30 * 60_000;

/** `exclusive` keeps other checks away. `alone` keeps workers away too, since they run the tests themselves. */
export type Company = 'any' | 'exclusive' | 'alone';

export interface Turn {
  /** Ends it, and says whether another check ran at any time during it, or for an exclusive one, a worker. */
  end(): boolean;
}

/** Waits until a check may start. */
export async function takeTurn(dir: string, company: Company, signal: AbortSignal): Promise<Turn> {
  if (company !== 'alone') return amongChecks(dir, company === 'exclusive', signal);
  const deadline = Date.now() + WAIT_FOR_WORKERS_MS;
  await until(() => pruneClaims(join(dir, 'workers')).length === 0 || Date.now() > deadline, signal);
  const release = claimIn(join(dir, 'alone'));
  const turn = await amongChecks(dir, true, signal).catch((error: unknown) => {
    release();
    throw error;
  });
  return {
    end() {
      release();
      return turn.end();
    },
  };
}

/** Lets checks know of a worker for as long as it works. It starts once no check is running alone. */
export async function asWorker<T>(dir: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  // A worker that has been stopped says so in its own way.
  await until(() => pruneClaims(join(dir, 'alone')).length === 0, signal).catch(() => {});
  const release = claimIn(join(dir, 'workers'));
  return work().finally(release);
}

function claimIn(folder: string): () => void {
  const own = join(folder, newClaim());
  makeFolder(own);
  return () => rmSync(own, { recursive: true, force: true });
}

/**
 * Each passes a gate to claim its place in `dir`. An exclusive one keeps the gate shut, first until the others have
 * ended and then until it has itself.
 */
async function amongChecks(dir: string, isExclusive: boolean, signal: AbortSignal): Promise<Turn> {
  const running = join(dir, 'running');
  const openGate = await until(() => tryLock(join(dir, 'gate')), signal);
  try {
    if (isExclusive) {
      await until(() => pruneClaims(running).length === 0, signal);
      const workers = join(dir, 'workers');
      const lastMove = (): number | undefined => statSync(workers, { throwIfNoEntry: false })?.mtimeMs;
      const [hadWorkers, before] = [pruneClaims(workers).length > 0, lastMove()];
      return {
        end() {
          openGate();
          return hadWorkers || lastMove() !== before;
        },
      };
    }
    const others = pruneClaims(running).map((claim) => join(running, claim));
    const own = join(running, newClaim());
    makeFolder(own);
    if (others.length > 0) for (const claim of [own, ...others]) markCrowded(claim);
    openGate();
    return {
      end() {
        const wasCrowded = existsSync(join(own, CROWDED));
        // A newcomer may be marking it.
        rmSync(own, { recursive: true, force: true, maxRetries: 3, retryDelay: 0 });
        return wasCrowded;
      },
    };
  } catch (error) {
    openGate();
    throw error;
  }
}

function markCrowded(claim: string): void {
  try {
    mkdirSync(join(claim, CROWDED));
  } catch {
    // It is marked already, or has just ended.
  }
}

async function until<T>(attempt: () => T | false | undefined, signal: AbortSignal): Promise<T> {
  for (let ms = LOOK_EVERY_MS.first; ; ms = Math.min(ms * 1.05, LOOK_EVERY_MS.longest)) {
    signal.throwIfAborted();
    const result = attempt();
    if (result) return result;
    await sleep(ms);
  }
}
