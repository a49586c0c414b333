import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../common/errors.js';
import { isClaimAlive } from './identity.js';

export function claimsIn(dir: string): string[] {
  try {
    return readdirSync(dir);
  } catch (error) {
    // A file in the folder's place holds no claim, and would keep any from being made.
    if (codeOf(error) === 'ENOTDIR') rmSync(dir, { force: true });
    else if (codeOf(error) !== 'ENOENT') throw error;
    return [];
  }
}

/** Removes the claims of dead processes from a folder, and returns the others. */
export function pruneClaims(dir: string): string[] {
  return claimsIn(dir).filter((claim) => {
    if (isClaimAlive(claim)) return true;
    rmSync(join(dir, claim), { recursive: true, force: true });
    return false;
  });
}
