// The folders in which a sandbox's package managers keep what they download. The user's own are never written.
import { constants, cpSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Mount, statOf } from './mounts.js';

/** Where a sandbox has the caches that a variable points to. No mount point may lie in it, since it lasts. */
export const CACHES = '/tmp/.caches';

export interface Cache {
  /** Of its folder, among those of the workers or of the checks. */
  name: string;
  /** In the sandbox. */
  path: string;
  /** It is an empty file, on which the tool takes a lock. */
  isLock?: boolean;
  /** For a tool that reads no second cache: what of the user's it begins with a copy of. */
  seed?: { from: string; paths: readonly string[] };
}

/** Makes it in `folder`, if it is not there. */
export function cacheMount(folder: string, { name, path, isLock, seed }: Cache): Mount {
  const by = join(folder, name);
  if (!statOf(by)) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (isLock) writeFileSync(by, '', { flag: 'a' });
    else if (seed?.paths.some((each) => statOf(join(seed.from, each)))) plant(by, seed);
    else mkdirSync(by, { recursive: true });
  }
  return { kind: 'replace', path, by };
}

/** It is filled before any sandbox has it, since one could leave links in it that lead a copy elsewhere. */
function plant(folder: string, { from, paths }: NonNullable<Cache['seed']>): void {
  const filling = mkdtempSync(`${folder}.new-`);
  try {
    for (const path of paths.filter((each) => !each.split('/').includes('..') && statOf(join(from, each)))) {
      mkdirSync(dirname(join(filling, path)), { recursive: true });
      const options = { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE };
      cpSync(join(from, path), join(filling, path), options);
    }
    renameSync(filling, folder);
  } catch {
    // Another host came first, or the user's cannot be read: the tool then downloads what it lacks.
    rmSync(filling, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
  }
}
