import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { claimsIn } from './claims.js';
import { makeFolder } from './folders.js';
import { isClaimAlive, newClaim, ProcessIdentity } from './identity.js';

/** A file for each running process, named by its marker, from which a later supervisor can find it. */
export class Ledger {
  constructor(private readonly dir: string) {}

  /** Returns the marker for a process that is about to start. */
  open(): string {
    const marker = newClaim();
    makeFolder(this.dir);
    writeFileSync(join(this.dir, marker), '');
    return marker;
  }

  recordRoot(marker: string, root: ProcessIdentity): void {
    try {
      appendFileSync(join(this.dir, marker), JSON.stringify(root));
    } catch {
      // On a full disk the marker alone must do.
    }
  }

  close(marker: string): void {
    rmSync(join(this.dir, marker), { force: true });
  }

  /** The entries whose supervisor has died. */
  orphans(): { marker: string; root: ProcessIdentity | undefined }[] {
    return claimsIn(this.dir)
      .filter((marker) => !isClaimAlive(marker))
      .map((marker) => ({ marker, root: this.#rootOf(marker) }));
  }

  #rootOf(marker: string): ProcessIdentity | undefined {
    try {
      return ProcessIdentity.parse(JSON.parse(readFileSync(join(this.dir, marker), 'utf8')));
    } catch {
      return undefined;
    }
  }
}
