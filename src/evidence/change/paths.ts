import { posix } from 'node:path';
import type { Boundary } from '../../contract/model.js';
import { isInside, matchesAny } from '../../contract/paths/boundary.js';
import { isLockfile, rivalsOf } from '../../workspace/lockfiles.js';
import { onlyDependenciesDiffer } from '../../workspace/package-json.js';
import type { PathChange, Repository } from '../../workspace/workspace.js';

export interface PathRules {
  repository: Repository;
  base: string;
  commit: string;
  boundary: Boundary;
  protectedPaths: readonly string[];
  /** Unset means lockfiles and the dependency lists of `package.json`. */
  sharedPaths: readonly string[] | undefined;
}

type Refusal = 'protected' | 'outside' | 'manifests';

export async function refusedPaths(
  changes: readonly PathChange[],
  rules: PathRules,
): Promise<Record<Refusal, string[]>> {
  const refused: Record<Refusal, string[]> = { protected: [], outside: [], manifests: [] };
  for (const change of changes) {
    const refusal = await judgePath(change, rules);
    if (refusal) refused[refusal].push(change.path);
  }
  return refused;
}

async function judgePath({ path, oldMode, newMode }: PathChange, rules: PathRules): Promise<Refusal | undefined> {
  const { repository, boundary, sharedPaths } = rules;
  if (bans(rules.protectedPaths, path)) return 'protected';
  if (bans(boundary.forbidden, path)) return 'outside';
  if (isInside(boundary, path)) return undefined;
  if (sharedPaths) return matchesAny(sharedPaths, path) ? undefined : 'outside';
  if (isLockfile(path) && newMode?.startsWith('100')) {
    // A first lockfile is welcome, but not a second package manager's.
    const rivals = oldMode === null ? rivalsOf(path) : [];
    const found = await Promise.all(rivals.map((rival) => repository.hashFile(rules.base, rival)));
    return found.some(Boolean) ? 'outside' : undefined;
  }
  if (posix.basename(path) !== 'package.json' || oldMode !== newMode) return 'outside';
  const [before, after] = await Promise.all([rules.base, rules.commit].map((side) => repository.readFile(side, path)));
  return onlyDependenciesDiffer(before, after) ? undefined : 'manifests';
}

/** A ban ignores letter case, since on macOS `Troupe.yaml` would overwrite `troupe.yaml`. */
function bans(globs: readonly string[], path: string): boolean {
  const lowered = globs.map((glob) => glob.toLowerCase());
  return matchesAny(globs, path) || matchesAny(lowered, path.toLowerCase());
}
