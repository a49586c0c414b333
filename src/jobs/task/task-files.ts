// A task's files on their way into a folder and out of it, whether a worker has that folder or a person.
import { codeOf, messageOf } from '../../common/errors.js';
import type { Work } from '../../machines/step.js';
import { withChange } from '../../workspace/stand-in.js';
import type { Repository } from '../../workspace/workspace.js';
import { addWork, baseOf, changedBy, commitView, takeNext } from '../shared/joint-work.js';
import type { Runtime } from '../shared/runtime.js';
import type { Bench, GroupView } from './group-view.js';

export interface Files {
  /** What the task's own change is measured from. */
  base: string;
  tree: string;
  conflicts: string[];
}

/** A task's work so far, merged onto its view. Only a mission has several works. */
export async function filesOn(
  { runtime, workspace }: Bench,
  view: GroupView,
  works: readonly Pick<Work, 'commit' | 'conflicts'>[],
): Promise<Files> {
  const repository = await runtime.repository();
  const files: Files = { base: view.commit, tree: await repository.treeOf(view.commit), conflicts: [] };
  const left = [...works];
  for (let onto = view.commit; ; ) {
    const work = await takeNext(repository, onto, left);
    if (!work) return files;
    const { tree, conflicts } = await addWork(repository, workspace, onto, work.commit);
    files.tree = tree;
    files.conflicts = [...new Set([...files.conflicts, ...conflicts, ...(work.conflicts ?? [])])];
    if (view.commit !== view.head) files.base = await withoutTwin(repository, view.head, files, work.commit);
    if (left.length > 0) onto = await repository.commit(tree, [...new Set([onto, work.commit])], 'The work so far');
  }
}

/** Two tasks that made the same change to a file must not each leave it to the other, so it is taken out of the view. */
async function withoutTwin(repository: Repository, head: string, files: Files, commit: string): Promise<string> {
  const { base, tree } = files;
  const between = async (from: string, to: string): Promise<Set<string>> =>
    new Set((await repository.changes(from, to)).map(({ path }) => path));
  const [theirs, kept] = await Promise.all([between(head, base), between(base, tree)]);
  const twins = (await changedBy(repository, head, commit)).filter((path) => theirs.has(path) && !kept.has(path));
  if (twins.length === 0) return base;
  const undone = await withChange(repository, tree, commit, await baseOf(repository, head, commit));
  const without = await repository.replacePaths(base, undone, twins);
  return commitView(repository, without, base, 'Leave out what this task has changed too');
}

/** The same work, with the files that could not be saved at the time. */
export async function withUnsaved(runtime: Runtime, work: Work): Promise<Work> {
  return work.unsaved ? { ...work, commit: (await salvaged(runtime, work.ref)) ?? work.commit } : work;
}

export async function salvaged(runtime: Runtime, ref: string): Promise<string | undefined> {
  await (await runtime.worktrees()).salvage(ref).catch((error: unknown) => {
    // Nobody can tell whose work that worktree holds, so no task fails for it.
    if (codeOf(error) !== 'damaged-record') throw error;
    runtime.session.notify(`warning: ${messageOf(error)}`);
  });
  return (await runtime.repository()).readRef(ref);
}

export async function saveFiles(repository: Repository, files: Files, ref: string, message: string): Promise<Work> {
  const { base, tree, conflicts } = files;
  if (tree === (await repository.treeOf(base))) return { base, commit: base, ref, changed: false };
  const commit = await repository.commit(tree, [base], message);
  await repository.writeRef(ref, commit);
  return { base, commit, ref, changed: true, conflicts: conflicts.length > 0 ? conflicts : undefined };
}
