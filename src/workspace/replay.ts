// How a run goes on from a force-push. What that removed may be a leaked key, so it must not be even an ancestor.
import { isOfRun, type LineCommit, type OwnWork } from './branch-line.js';
import { upstreamOf } from './own-work.js';
import type { Rewrite } from './rewrites.js';
import type { Incoming, Side } from './shared-merge.js';
import { standIn, withChange } from './stand-in.js';
import type { Repository } from './workspace.js';

/** `seen` is the run's work up to the commit that the push replaced. */
export async function rewriteOf(
  repository: Repository,
  seen: OwnWork,
  { commit, base }: Incoming,
  old: Pick<Rewrite, 'replaced' | 'before'>,
): Promise<Rewrite> {
  const oldFooting = upstreamOf(seen);
  const kept = await repository.mergeBase(commit, oldFooting);
  const ofBase = base ? await repository.mergeBase(commit, base) : kept;
  // The run may stand on commits of the user's that the base lacks.
  const footing = (await repository.isAncestor(ofBase, kept)) ? kept : ofBase;
  return { ...old, commit, footing, oldFooting };
}

/** What to merge, and how to commit it, so that the work that was not published yet stands on the push. Undefined if there is none. */
export async function replayOf(repository: Repository, work: OwnWork, rewrite: Rewrite): Promise<Side | undefined> {
  const { commit, replaced, oldFooting } = rewrite;
  const steps = await unpublished(repository, work, rewrite);
  if (steps.every(({ upstream }) => upstream)) return undefined;
  const record = (tree: string): Promise<string> => commitSteps(repository, steps, commit, tree);
  // A merge of the base brings back the commits of the base that the push lost. Without their changes it would revert them.
  if (!steps.some(({ upstream }) => upstream) || (await repository.isAncestor(oldFooting, commit)))
    return { theirs: await standIn(repository, await repository.treeOf(commit), replaced), record };
  const { tree, conflicts: paths } = await repository.combine(commit, oldFooting);
  return { theirs: await standIn(repository, tree, replaced), conflicts: { paths, source: oldFooting }, record };
}

/** The tasks' commits that the published branch never had, and the merges that they may build on. */
async function unpublished(
  repository: Repository,
  { run, line }: OwnWork,
  { commit, replaced, before, oldFooting }: Rewrite,
): Promise<LineCommit[]> {
  const later = new Set((await repository.log(replaced, before)).map(({ id }) => id));
  const ofBranch = new Set((await repository.log(oldFooting, replaced)).map(({ id }) => id));
  // `update` may have merged a branch of the user's that has what was removed.
  const mayStay = async (upstream: string): Promise<boolean> => {
    const brought = await repository.log(commit, upstream);
    return brought.length > 0 && !brought.some(({ id }) => ofBranch.has(id));
  };
  const steps: LineCommit[] = [];
  for (const step of line.filter((each) => later.has(each.id) && isOfRun(each, run) && !each.pushed))
    if (!step.upstream || (await mayStay(step.upstream))) steps.push(step);
  return steps;
}

/** The last has `final` as its tree. A task's commit that is left with no change is not made. */
async function commitSteps(repository: Repository, steps: LineCommit[], onto: string, final: string): Promise<string> {
  let head = onto;
  for (const step of steps) {
    const { id, previous, upstream, message } = step;
    const before = await repository.treeOf(head);
    const tree = step === steps.at(-1) ? final : await withChange(repository, before, previous, id);
    if (upstream || tree !== before)
      head = await repository.commit(tree, upstream ? [head, upstream] : [head], message);
  }
  return head;
}
