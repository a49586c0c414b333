// Putting the work of a group's tasks together. A worker begins from a view: the head with the others' work on it. Its
// own work is what it changed since that view, and nothing of the view comes along with it.
import { withChange } from '../../workspace/stand-in.js';
import type { Combined, Repository } from '../../workspace/workspace.js';

/** The mark is in the commit, so that it also holds for salvaged files, and for a person's branch off saved work. */
const VIEW = 'Troupe-View: work that has not landed';

/** A job's workspace, which can settle lockfiles, or the repository. */
type Merger = Pick<Repository, 'combine'>;

export function commitView(repository: Repository, tree: string, parent: string, subject: string): Promise<string> {
  return repository.commit(tree, [parent], `${subject}\n\n${VIEW}\n`);
}

/** The view that `commit` was made in, unless it had none or `onto` is built on it. */
export async function viewUnder(repository: Repository, onto: string, commit: string): Promise<string | undefined> {
  const marked = await repository.log(onto, commit, VIEW);
  return marked.findLast(({ message }) => message.split('\n').includes(VIEW))?.id;
}

/** What a task's own change is measured from. */
export async function baseOf(repository: Repository, head: string, commit: string): Promise<string> {
  return (await viewUnder(repository, head, commit)) ?? repository.mergeBase(head, commit);
}

export async function changedBy(repository: Repository, head: string, commit: string): Promise<string[]> {
  const changes = await repository.changes(await baseOf(repository, head, commit), commit);
  return changes.map(({ path }) => path);
}

/** Merges a task's own change onto a commit. */
export async function addWork(repository: Repository, merger: Merger, onto: string, commit: string): Promise<Combined> {
  const view = await viewUnder(repository, onto, commit);
  // Git 2.38 cannot be told which base to merge from.
  const ours = view ? await repository.commit(await repository.treeOf(onto), [view], 'Stand-in for a merge') : onto;
  return merger.combine(ours, commit);
}

/**
 * Removes from `works`, and returns, the one to add next. A change to another's lines must come after those: before
 * them it would conflict or, if it deletes them, be lost.
 */
export async function takeNext<Work extends { commit: string }>(
  repository: Repository,
  onto: string,
  works: Work[],
): Promise<Work | undefined> {
  let merges: number | undefined;
  for (const [at, { commit }] of works.length > 1 ? works.entries() : []) {
    const view = await viewUnder(repository, onto, commit);
    if (!view) return works.splice(at, 1)[0];
    const { tree, conflicts } = await addWork(repository, repository, onto, commit);
    if (conflicts.length > 0) continue;
    const isWhole = (await withChange(repository, tree, commit, view)) === (await repository.treeOf(onto));
    if (isWhole) return works.splice(at, 1)[0];
    merges ??= at;
  }
  return works.splice(merges ?? 0, 1)[0];
}
