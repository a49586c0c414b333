import { mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { TroupeError } from '../common/errors.js';

export const MANIFEST = '.task-manifest';
export const DEFAULT_CONTRACT = `${MANIFEST}/task-contract.yaml`;

/** Writes files in `.task-manifest/`, the only place in a checkout where Troupe writes. `stale` ones go first. */
export function writeManifest(root: string, files: ReadonlyMap<string, string>, stale: readonly string[] = []): void {
  const folder = join(realpathSync(root), MANIFEST);
  const made = new Set<string>();
  const placeOf = (path: string): string => {
    const file = join(folder, path);
    if (!made.has(dirname(file))) {
      mkdirSync(dirname(file), { recursive: true });
      // A repository can hold links, and one here must not lead a write elsewhere.
      if (!`${realpathSync(dirname(file))}${sep}`.startsWith(`${folder}${sep}`)) {
        throw new TroupeError(
          'manifest-link',
          `${dirname(file)} leads out of ${MANIFEST}/. Replace the link with a folder.`,
        );
      }
      made.add(dirname(file));
    }
    return file;
  };
  for (const path of stale) rmSync(placeOf(path), { force: true, recursive: true });
  made.clear();
  for (const [path, text] of files) {
    rmSync(placeOf(path), { force: true });
    writeFileSync(placeOf(path), text);
  }
}
