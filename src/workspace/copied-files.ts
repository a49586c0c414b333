import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Site } from './ecosystems/ecosystem.js';
import { entryAt, textAt } from './files.js';
import { Git } from './git.js';
import { copyRelocated } from './relocate.js';
import { isWithin, parentsOf } from './trees.js';

const INCLUDE_FILE = '.worktreeinclude';
/** The folders that builds fill. A copy of one would let an old build pass for new code. */
export const BUILT = /(^|\/)(dist|build|out|lib|esm|cjs|\.next|\.nuxt|\.svelte-kit)(\/|$)/;

/**
 * Copies the user's untracked files that `workspace.copy` names, by path or glob, or `.worktreeinclude`, and resolves
 * with their paths. None comes from `except`, and none from `compiled` unless `workspace.copy` names it.
 */
export async function copyFiles(
  site: Site,
  patterns: readonly string[],
  except: readonly string[],
  compiled: readonly string[] = [],
): Promise<string[]> {
  const [excepted, built] = [new Set(except), new Set(compiled)];
  const included = (await includedFiles(site.root)).filter((path) => !isWithin(path, built));
  const paths = [...new Set([...(await namedFiles(site.root, patterns)), ...included])].filter(
    (path) => !isWithin(path, excepted) && existsSync(join(site.root, path)) && isFree(site.dir, path),
  );
  for (const path of paths) await copyRelocated(join(site.root, path), join(site.dir, path), site);
  return paths;
}

async function namedFiles(root: string, patterns: readonly string[]): Promise<string[]> {
  if (patterns.length === 0) return [];
  return listUntracked(root, '--exclude=node_modules', '--', ...patterns.map((pattern) => `:(glob)${pattern}`));
}

/** The file is the checkout's, so that no worker chooses what is copied. It takes in only what git ignores, and no build. */
async function includedFiles(root: string): Promise<string[]> {
  if (!textAt(join(root, INCLUDE_FILE))) return [];
  const [matching, ignored] = await Promise.all([
    listUntracked(root, '--ignored', `--exclude-from=${INCLUDE_FILE}`, '--', ':(exclude,glob)**/node_modules/**'),
    listUntracked(root, '--ignored', '--exclude-standard', '--directory').then((paths) => new Set(paths)),
  ]);
  return matching.filter((path) => {
    const top = [...parentsOf(path), path].find((each) => ignored.has(each));
    return top !== undefined && !BUILT.test(path.slice(top.lastIndexOf('/') + 1));
  });
}

/** The paths that git does not track, by these options of `ls-files`. A folder has no slash at its end. */
export async function listUntracked(root: string, ...options: string[]): Promise<string[]> {
  const env = { GIT_LITERAL_PATHSPECS: '0' };
  const found = await new Git(root).records(['ls-files', '-z', '--others', ...options], { env });
  return found.map((path) => path.replace(/\/$/, ''));
}

/** A copy must not replace a tracked file, nor be written through a tracked link. */
export function isFree(dir: string, path: string): boolean {
  return (
    !entryAt(join(dir, path)) && parentsOf(path).every((parent) => entryAt(join(dir, parent))?.isDirectory() ?? true)
  );
}
