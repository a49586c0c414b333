// A run's branch as one line of commits. Once it is published, it also holds what people have pushed to it.
import { type Rewrite, readRewrites } from './rewrites.js';
import type { LoggedCommit, Repository } from './workspace.js';

export interface LineCommit extends LoggedCommit {
  /** The commit before it on the line. */
  previous: string;
  /** Where it merges commits that are not the run's, or ends a rebase onto them: the one that the run's work stands on from here. */
  upstream?: string;
  /** Where it is a person's work: their commit, which is this one or the one that it merges. */
  pushed?: string;
  /** It was made for a published branch, where every commit that was merged has to keep its effect. */
  isShared?: boolean;
}

export interface OwnWork {
  run: string;
  base: string;
  /** The branch after its base, oldest first: tasks' commits, people's, and merges. */
  line: LineCommit[];
  /** All the force-pushes that the run has gone on from, oldest first. */
  rewrites: Rewrite[];
}

/** Marks the merge of a published branch's base. */
export function baseTrailer(commit: string): string {
  return `Troupe-Base: ${commit}`;
}

/** Marks the merge of what a person changed between `since` and `commit`. */
export function pushTrailer(commit: string, since: string): string {
  return `Troupe-Pushed: ${since}..${commit}`;
}

export function isOfRun({ message }: LoggedCommit, run: string): boolean {
  return message.includes(`Troupe-Run: ${run}`);
}

/** What the commit is to the line: its parent there, and the commit under it that holds nothing of the run. */
interface Place {
  /** The most commits of the run on any way down from it. */
  depth: number;
  previous: string;
  ground: string;
}

export async function readOwnWork(repository: Repository, run: string, base: string, head: string): Promise<OwnWork> {
  const [log, rewrites] = await Promise.all([repository.log(base, head), readRewrites(repository, run, base)]);
  const footings = new Map(rewrites.map(({ commit, footing }) => [commit, footing]));
  const order = new Map(log.map(({ id }, index) => [id, index]));
  const places = new Map<string, Place>();
  const placeOf = (id = base): Place => places.get(id) ?? { depth: 0, previous: base, ground: base };
  const newest = (grounds: string[]): string =>
    grounds.reduce((a, b) => ((order.get(b) ?? -1) > (order.get(a) ?? -1) ? b : a));

  const place = (commit: LoggedCommit): Place => {
    const [first = base, second] = commit.parents;
    if (isOfRun(commit, run)) {
      const { depth, ground } = placeOf(first);
      if (!second || !isPush(commit)) return { depth: depth + 1, previous: first, ground: second ?? ground };
      // Where they left no commit of the run's, theirs cannot be told from the base's.
      const theirs = placeOf(second).depth > 0 ? placeOf(second).ground : base;
      return { depth: depth + 1, previous: first, ground: newest([ground, theirs]) };
    }
    // After `git pull`, the run's commits are the second parent.
    const previous = commit.parents.reduce((a, b) => (placeOf(b).depth > placeOf(a).depth ? b : a), first);
    const { depth } = placeOf(previous);
    const ground = depth === 0 ? commit.id : newest(commit.parents.map((parent) => placeOf(parent).ground));
    return { depth, previous, ground };
  };
  for (const commit of log) {
    const found = place(commit);
    const ground = footings.get(commit.id);
    // A squash may have left no mark of the run.
    places.set(commit.id, ground && ground !== commit.id ? { ...found, depth: found.depth + 1, ground } : found);
  }

  const line: LineCommit[] = [];
  const at = (id: string): LoggedCommit | undefined => log[order.get(id) ?? -1];
  for (let commit = at(head); commit; commit = at(placeOf(commit.id).previous)) {
    const { previous, ground } = placeOf(commit.id);
    const [, second] = commit.parents;
    const pushed = !isOfRun(commit, run) ? commit.id : isPush(commit) ? second : undefined;
    const upstream = second && (!pushed || ground !== placeOf(previous).ground) ? ground : undefined;
    const isShared = pushed !== undefined || /^Troupe-Base: /m.test(commit.message);
    line.push({ ...commit, previous, upstream, pushed, isShared });
  }
  const work = { run, base, line: line.reverse(), rewrites };
  return rewrites.length > 0 ? onFootings(repository, work, footings) : work;
}

/** After a rebase the line begins with commits of the base, which are not the run's. */
async function onFootings(repository: Repository, work: OwnWork, footings: Map<string, string>): Promise<OwnWork> {
  let { base, line } = work;
  let upstream = base;
  for (const commit of work.line) {
    const footing = footings.get(commit.id);
    if (footing && footing !== (commit.upstream ?? upstream)) {
      Object.assign(commit, { upstream: footing, isShared: true });
      const above = new Set((await repository.log(footing, commit.id)).map(({ id }) => id));
      const last = line.slice(0, line.indexOf(commit) + 1).findLastIndex(({ id }) => !above.has(id));
      base = line[last]?.id ?? base;
      line = line.slice(last + 1);
    }
    upstream = commit.upstream ?? upstream;
  }
  return { ...work, base, line };
}

function isPush({ message }: LoggedCommit): boolean {
  return /^Troupe-Pushed: /m.test(message);
}
