// Git 2.38 cannot be told which base to merge from. So a commit's files are put on that base, and merged in its place.
import { nameSome, shortHash } from '../common/caps.js';
import { TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import type { OwnWork } from './branch-line.js';
import { isLockfile } from './lockfiles.js';
import { footingFor, headOf, listLeftOut, missingFrom } from './own-work.js';
import type { Repository } from './workspace.js';

export function standIn(repository: Repository, tree: string, base: string): Promise<string> {
  return repository.commit(tree, [base], 'Stand-in for a merge');
}

/** Makes in a tree the change that leads from one commit to another. A file in conflict stays as it was. */
export async function withChange(repository: Repository, onto: string, from: string, to: string): Promise<string> {
  const theirs = await standIn(repository, await repository.treeOf(to), from);
  const { tree, conflicts } = await repository.combine(await standIn(repository, onto, from), theirs);
  return conflicts.length > 0 ? repository.replacePaths(tree, onto, conflicts) : tree;
}

/**
 * What to merge into the run's head to get the files of `commit` with the run's own work, and nothing else. Throws a
 * TroupeError, which names them, where that work cannot be parted from commits that `commit` lacks.
 */
export async function standInFor(repository: Repository, work: OwnWork, commit: string): Promise<string> {
  await requirePublished(repository, work, commit);
  const replayed = await beforeDroppedMerge(repository, work, commit);
  if (replayed) return replayed;
  const footing = await footingFor(repository, work, commit);
  const tangled = await tangledPaths(repository, work, footing, commit);
  if (tangled.length === 0) return standIn(repository, await repository.treeOf(commit), footing);

  const lines = [
    `The work of the run ${work.run} in ${nameSome(tangled)} builds on commits that your branch does not have:`,
    ...(await listLeftOut(repository, work, commit)),
    'Nothing was changed. Go to a branch that has them, or merge them first, or start a new run from here.',
  ];
  throw new TroupeError('needs-commits', printable(lines.join('\n')));
}

/** To leave out what a published branch has merged would make that branch revert it in its base. */
async function requirePublished(repository: Repository, { run, line }: OwnWork, commit: string): Promise<void> {
  const merged = line.findLast(({ upstream, isShared }) => upstream && isShared)?.upstream;
  if (!merged || (await repository.isAncestor(merged, commit))) return;
  const fault = `The published branch of the run ${run} has merged ${shortHash(merged)}, which your branch does not have`;
  throw new TroupeError('needs-commits', `${fault}. Nothing was changed. Pull or merge that commit first.`);
}

/**
 * A merge may have hidden some of the run's work, because the user's side had it too or won a conflict. So where that
 * side is gone, the work before the merge and the work after it are brought in turn. Undefined if either conflicts.
 */
async function beforeDroppedMerge(repository: Repository, work: OwnWork, commit: string): Promise<string | undefined> {
  const at = work.line.findLastIndex(({ upstream }) => upstream);
  const merge = work.line[at];
  const footing = await footingFor(repository, work, commit);
  if (!merge || merge.isShared || footing !== merge.upstream || (await repository.isAncestor(footing, commit)))
    return undefined;
  const earlier = { ...work, line: work.line.slice(0, at) };
  const theirs =
    (await beforeDroppedMerge(repository, earlier, commit)) ??
    (await standIn(repository, await repository.treeOf(commit), await footingFor(repository, earlier, commit)));
  const { tree, conflicts } = await repository.combine(headOf(earlier), theirs);
  if (conflicts.length > 0) return undefined;
  const result = await standIn(repository, tree, merge.id);
  return (await repository.combine(headOf(work), result)).conflicts.length > 0 ? undefined : result;
}

/** No worker is asked to settle these: to keep "both sides" would be to bring the dropped commits back. */
async function tangledPaths(repository: Repository, work: OwnWork, footing: string, commit: string): Promise<string[]> {
  if (work.line.some(({ id }) => id === footing) || (await repository.isAncestor(footing, commit))) return [];
  const changedBy = async (from: string, to: string): Promise<string[]> =>
    (await repository.changes(from, to)).map(({ path }) => path);
  const inFooting = new Set((await missingFrom(repository, work, footing)).map(({ id }) => id));
  const hidden = (await missingFrom(repository, work, commit)).filter(({ id }) => !inFooting.has(id));
  // The user has dropped commits of the run itself, and its head no longer differs from the footing by those.
  if (hidden.length > 0)
    return [...new Set((await Promise.all(hidden.map(({ id, previous }) => changedBy(previous, id)))).flat())];

  // After a mere rebase, a merge of the old commits would bring nothing.
  const dropped = await changedBy(commit, (await repository.combine(commit, footing)).tree);
  const without = await standIn(repository, await repository.replacePaths(footing, commit, dropped), footing);
  return (await repository.combine(headOf(work), without)).conflicts.filter((path) => !isLockfile(path));
}
