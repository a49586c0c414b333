import { isLockfile } from '../../workspace/lockfiles.js';
import type { Combined, Repository } from '../../workspace/workspace.js';
import type { JobWorkspace } from './job-workspace.js';

/** Merges a commit with a head. Where both changed a lockfile, the package manager settles it and no worker is asked to. */
export async function combine(
  repository: Repository,
  workspace: JobWorkspace,
  head: string,
  commit: string,
): Promise<Combined> {
  const merged = await repository.combine(head, commit);
  const lockfiles = merged.conflicts.filter(isLockfile);
  if (lockfiles.length === 0) return merged;
  const conflicts = merged.conflicts.filter((path) => !isLockfile(path));
  const files = await repository.replacePaths(merged.tree, head, lockfiles);
  if (conflicts.length > 0) return { tree: files, conflicts };
  const worktree = await workspace.open({ base: head, files });
  await worktree.settleLockfiles();
  return { tree: await worktree.record(), conflicts };
}
