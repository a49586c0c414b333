import { type Dirent, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathKey } from '../contract/paths/normalise.js';
import { parentsOf } from './trees.js';

/**
 * The tracked paths that `dir` now spells with other capitals, in their name or in a folder's. Where letter case does
 * not count, as on macOS, git sees no such rename.
 */
export function respelt(dir: string, tracked: readonly string[]): string[] {
  const known = new Set(tracked.flatMap((path) => [...parentsOf(path), path]).map((path) => path.normalize()));
  const strangers = new Set<string>();
  const present = new Set<string>();
  const pending = [''];
  for (let folder = pending.pop(); folder !== undefined; folder = pending.pop()) {
    for (const entry of entriesOf(join(dir, folder))) {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      present.add(path.normalize());
      // Two tracked names that differ only in case share one file there, and neither was renamed.
      if (!known.has(path.normalize())) strangers.add(pathKey(path));
      else if (entry.isDirectory()) pending.push(path);
    }
  }
  if (strangers.size === 0) return [];
  const isRespelt = (path: string): boolean => !present.has(path.normalize()) && strangers.has(pathKey(path));
  return tracked.filter((path) => [...parentsOf(path), path].some(isRespelt));
}

/** Git too passes over a folder that it may not read. */
function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
