// Putting the work of a group's tasks together. Each task's commit stands on the head, and holds only what it changed.
import type { Offer } from '../../machines/protocol.js';
import type { Combined, Repository } from '../../workspace/workspace.js';
import type { JobWorkspace } from './job-workspace.js';

export type GroupWork = Pick<Offer, 'commit' | 'saw'>;

/**
 * Merges one task's work onto a commit that holds the work `before` it. A file that a worker changed with another's
 * change in view holds both, so a conflict there goes to that worker's side.
 */
export async function addWork(
  repository: Repository,
  workspace: JobWorkspace,
  onto: string,
  work: GroupWork,
  before: readonly GroupWork[],
): Promise<Combined> {
  const merged = await workspace.combine(onto, work.commit);
  const [ours, theirs]: [string[], string[]] = [[], []];
  for (const path of before.length > 0 ? merged.conflicts : []) {
    if (await hasSeen(repository, work, onto, path)) theirs.push(path);
    else if (await isCarried(repository, work, before, path)) ours.push(path);
  }
  let { tree } = merged;
  if (theirs.length > 0) tree = await repository.replacePaths(tree, work.commit, theirs);
  if (ours.length > 0) tree = await repository.replacePaths(tree, onto, ours);
  return { tree, conflicts: merged.conflicts.filter((path) => !ours.includes(path) && !theirs.includes(path)) };
}

async function isCarried(
  repository: Repository,
  work: GroupWork,
  others: readonly GroupWork[],
  path: string,
): Promise<boolean> {
  for (const other of others)
    if (
      (await hasSeen(repository, other, work.commit, path)) &&
      (await changedBy(repository, other, work.commit)).includes(path)
    )
      return true;
  return false;
}

/** Whether a worker began with the file as `commit` has it. */
async function hasSeen(
  repository: Repository,
  { saw = [] }: GroupWork,
  commit: string,
  path: string,
): Promise<boolean> {
  const version = await repository.hashFile(commit, path);
  for (const seen of saw) if ((await repository.hashFile(seen, path)) === version) return true;
  return false;
}

/** A task that changed nothing offers the commit that it began with, which `head` holds. */
export async function changedBy(repository: Repository, { commit }: GroupWork, head: string): Promise<string[]> {
  const base = await repository.mergeBase(head, commit);
  return (await repository.changes(base, commit)).map(({ path }) => path);
}
