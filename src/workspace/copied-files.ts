import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Site } from './ecosystems/ecosystem.js';
import { entryAt } from './files.js';
import { Git } from './git.js';
import { copyRelocated } from './relocate.js';
import { isWithin, parentsOf } from './trees.js';

/** Copies the user's untracked files that `workspace.copy` names, by path or glob, and resolves with their paths. */
export async function copyFiles(site: Site, patterns: readonly string[], except: readonly string[]): Promise<string[]> {
  if (patterns.length === 0) return [];
  const pathspecs = patterns.map((pattern) => `:(glob)${pattern}`);
  const found = await new Git(site.root).records(
    ['ls-files', '-z', '--others', '--exclude=node_modules', '--', ...pathspecs],
    {
      env: { GIT_LITERAL_PATHSPECS: '0' },
    },
  );
  const excepted = new Set(except);
  const paths = found
    .map((path) => path.replace(/\/$/, ''))
    .filter((path) => !isWithin(path, excepted) && existsSync(join(site.root, path)) && isFree(site.dir, path));
  for (const path of paths) await copyRelocated(join(site.root, path), join(site.dir, path), site);
  return paths;
}

/** A copy must not replace a tracked file, nor be written through a tracked link. */
function isFree(dir: string, path: string): boolean {
  return (
    !entryAt(join(dir, path)) && parentsOf(path).every((parent) => entryAt(join(dir, parent))?.isDirectory() ?? true)
  );
}
