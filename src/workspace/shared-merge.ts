// How a commit is merged into a branch that is published, and so may only grow.
import { shortHash } from '../common/caps.js';
import { baseTrailer, type LineCommit, type OwnWork, pushTrailer } from './branch-line.js';
import { headOf, upstreamOf } from './own-work.js';
import { standIn, withChange } from './stand-in.js';
import type { Repository } from './workspace.js';

export interface Incoming {
  /** The tip of the branch's base, or with `since` what a person has pushed to the branch itself. */
  commit: string;
  since?: string;
  /** With `since`: the tip of the base, onto which they may have rebased. */
  base?: string;
}

/** `in`: the head has it. `forward`: the commit becomes the head. `rewrite`: it was forced. */
export type Way = 'in' | 'forward' | 'merge' | 'rewrite';

/** What to merge into the head, which may have conflicts of its own, and how the result is committed. */
export interface Side {
  theirs: string;
  /** Each with the commit whose version stands until the conflict is mended. */
  conflicts?: { paths: string[]; source: string };
  /** Resolves with the new head. */
  record(tree: string): Promise<string>;
}

export function asMerge(
  repository: Repository,
  work: OwnWork,
  commit: string,
  subject: string,
  trailer?: string,
): Side['record'] {
  const trailers = [trailer, `Troupe-Run: ${work.run}`].filter(Boolean).join('\n');
  return (tree) => repository.commit(tree, [headOf(work), commit], `${subject}\n\n${trailers}\n`);
}

export async function wayIn(repository: Repository, work: OwnWork, { commit, since }: Incoming): Promise<Way> {
  if (since === undefined) return (await repository.isAncestor(commit, upstreamOf(work))) ? 'in' : 'merge';
  const head = headOf(work);
  if (commit === head) return 'in';
  if (!(await repository.isAncestor(await lastSeen(repository, work, since), commit))) return 'rewrite';
  if (await repository.isAncestor(commit, head)) return 'in';
  return (await repository.isAncestor(head, commit)) ? 'forward' : 'merge';
}

export async function sideOf(repository: Repository, work: OwnWork, incoming: Incoming): Promise<Side> {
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
    return { theirs, record: asMerge(repository, work, commit, subject, baseTrailer(commit)) };
  }
  const subject = `Merge what was pushed as ${shortHash(commit)}`;
  return { theirs: commit, record: asMerge(repository, work, commit, subject, pushTrailer(commit, since)) };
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
  // A commit that a person has amended may still look like the run's.
  for (const rewrite of work.rewrites) {
    const { replaced, oldFooting, commit } = rewrite;
    const before = await withChange(repository, await repository.treeOf(replaced), oldFooting, rewrite.footing);
    for (const { path } of await repository.changes(before, commit)) paths.add(path);
  }
  return paths;
}

/** The latest state of the published branch that the head holds. A push that it has taken in may be later than `since`. */
export async function lastSeen(repository: Repository, work: OwnWork, since: string): Promise<string> {
  const known = await repository.mergeBase(since, headOf(work));
  const last = work.line.findLast(({ id, pushed }) => pushed || work.rewrites.some(({ commit }) => commit === id));
  const taken = last?.pushed ?? last?.id;
  return taken && !(await repository.isAncestor(taken, known)) ? taken : known;
}
