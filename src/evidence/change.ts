import { LONGEST, MOST_PATHS, nameSome } from '../common/caps.js';
import { isWithin, parentsOf, SUBMODULE_MODE } from '../workspace/trees.js';
import type { PathChange } from '../workspace/workspace.js';
import { unresolvedConflicts } from './change/conflicts.js';
import { escapingLinks } from './change/links.js';
import { type PathRules, refusedPaths } from './change/paths.js';
import { addedSecrets } from './change/secrets.js';
import type { Evidence } from './evidence.js';

export interface ChangeOptions extends PathRules {
  /** Files that the worker was given with conflict markers. */
  conflicted?: readonly string[];
}

/** Judges the diff alone: nothing is checked out or run. */
export async function judgeChange(options: ChangeOptions): Promise<{ changed: string[]; evidence: Evidence[] }> {
  const { repository, base, commit, conflicted = [] } = options;
  const [tree, all] = await Promise.all([repository.treeOf(commit), repository.changes(base, commit)]);
  const submodules = editedSubmodules(all);
  const changes = all.filter(({ path }) => !isWithin(path, submodules));
  const [refused, links, conflicts, secrets] = await Promise.all([
    refusedPaths(changes, options),
    escapingLinks(repository, base, commit, changes),
    unresolvedConflicts(repository, commit, conflicted),
    addedSecrets(repository, base, changes, tree),
  ]);
  const faults: [string, string[]][] = [
    ['The change touches protected paths', refused.protected],
    ['The change touches paths outside its boundary', refused.outside],
    ['The change edits more than the dependency lists of a manifest outside its boundary', refused.manifests],
    ['The change makes links lead out of the repository or into .git', links],
    ['The change edits files inside a submodule, which is a repository of its own', [...submodules]],
    ['Conflict markers are left in', conflicts],
  ];
  const failed = faults.filter(([, paths]) => paths.length > 0).map(([why, paths]) => refusal(why, paths, tree));
  const boundary: Evidence[] = failed.length > 0 ? failed : [{ kind: 'boundary', paths: [], tree, passed: true }];
  return { changed: all.map(({ path }) => path), evidence: [...boundary, ...secrets] };
}

/** A worktree records such a submodule as plain files. */
function editedSubmodules(changes: readonly PathChange[]): Set<string> {
  const folders = new Set(changes.flatMap(({ path }) => parentsOf(path)));
  return new Set(changes.flatMap(({ path, oldMode }) => (oldMode === SUBMODULE_MODE && folders.has(path) ? path : [])));
}

function refusal(why: string, paths: readonly string[], tree: string): Evidence {
  const shown = paths.slice(0, MOST_PATHS).map((path) => path.slice(0, LONGEST.path));
  return { kind: 'boundary', paths: shown, tree, passed: false, problem: `${why}: ${nameSome(paths)}.` };
}
