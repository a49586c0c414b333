// How a commit is merged into a branch that is published, and so may only grow.
import { shortHash } from '../common/caps.js';
import { baseTrailer, type LineCommit, type OwnWork, pushTrailer, readOwnWork } from './branch-line.js';
import { headOf, upstreamOf } from './own-work.js';
import { standIn, withChange } from './stand-in.js';
import type { Repository } from './workspace.js';

export interface Incoming {
  /** The tip of the branch's base, or with `since` what a person has pushed to the branch itself. */
  commit: string;
  since?: string;
}

/** `in`: the head has it. `forward`: the commit becomes the head. */
export type Way = 'in' | 'forward' | 'merge';

/** What to merge into the head, which may have conflicts of its own, and what the merge is to say. */
export interface Side {
  theirs: string;
  /** Each with the commit whose version stands until the conflict is mended. */
  conflicts?: { paths: string[]; source: string };
  subject: string;
  trailer?: string;
}

/** `checked` is the last head that passed. The head is ahead of it while a merge has not. */
export async function wayIn(repository: Repository, work: OwnWork, checked: string, incoming: Incoming): Promise<Way> {
  const { commit, since } = incoming;
  if (since === undefined) return (await repository.isAncestor(commit, upstreamOf(work))) ? 'in' : 'merge';
  const head = headOf(work);
  const last = work.line.findLast(({ pushed }) => pushed);
  if (commit === head || last?.message.includes(pushTrailer(commit, since))) return 'in';
  const seen = await lastSeen(repository, work, checked, since);
  if ((await repository.isAncestor(commit, head)) && (await repository.isAncestor(seen, commit))) return 'in';
  // A push that never passed may have been replaced, and then nothing of it need stay.
  const onlyPushes = uncheckedIn(work, checked).every(({ pushed }) => pushed);
  return (await repository.isAncestor(onlyPushes ? checked : head, commit)) ? 'forward' : 'merge';
}

export async function sideOf(
  repository: Repository,
  work: OwnWork,
  checked: string,
  incoming: Incoming,
): Promise<Side> {
  const { commit, since } = incoming;
  if (since === undefined) {
    const subject = `Merge the base branch at ${shortHash(commit)}`;
    const last = work.line.findLast(({ upstream }) => upstream);
    // `update` may have left out commits that the history has, and that git would take as merged.
    const footing = last && !last.isShared ? last.upstream : undefined;
    const theirs =
      footing && (await repository.isAncestor(footing, commit))
        ? await standIn(repository, await repository.treeOf(commit), footing)
        : commit;
    return { theirs, subject, trailer: baseTrailer(commit) };
  }

  const says = { subject: `Merge what was pushed as ${shortHash(commit)}`, trailer: pushTrailer(commit, since) };
  const seen = await lastSeen(repository, work, checked, since);
  if (await repository.isAncestor(seen, commit)) return { theirs: commit, ...says };
  const source = await droppedBase(repository, work, seen, commit);
  if (!source) return { theirs: await standIn(repository, await repository.treeOf(commit), seen), ...says };
  const { tree, conflicts: paths } = await repository.combine(commit, source);
  return { theirs: await standIn(repository, tree, seen), conflicts: { paths, source }, ...says };
}

/** The commits of the line that come after the last head that passed. */
export function uncheckedIn({ line }: OwnWork, checked: string): LineCommit[] {
  return line.slice(line.findIndex(({ id }) => id === checked) + 1);
}

/** The files that people have changed on the branch, less what they merged from its base. */
export async function pushedPaths(repository: Repository, work: OwnWork): Promise<Set<string>> {
  const paths = new Set<string>();
  let footing = work.base;
  for (const { id, previous, upstream, pushed } of work.line) {
    if (pushed) {
      const before = upstream
        ? await withChange(repository, await repository.treeOf(previous), footing, upstream)
        : previous;
      for (const { path } of await repository.changes(before, id)) paths.add(path);
    }
    footing = upstream ?? footing;
  }
  return paths;
}

/** The latest state of the published branch that the head holds. */
async function lastSeen(repository: Repository, work: OwnWork, checked: string, since: string): Promise<string> {
  return (
    uncheckedIn(work, checked).findLast(({ pushed }) => pushed)?.pushed ?? repository.mergeBase(since, headOf(work))
  );
}

/**
 * The commit of the base that a force-push from an older copy has lost. It stays in the branch's history, so without its
 * changes the branch would revert them in the base.
 */
async function droppedBase(
  repository: Repository,
  { run, base }: OwnWork,
  seen: string,
  commit: string,
): Promise<string | undefined> {
  const upstream = upstreamOf(await readOwnWork(repository, run, base, seen));
  return upstream === base || (await repository.isAncestor(upstream, commit)) ? undefined : upstream;
}
