// Which part of a run's branch is the run's own work, and how much of that a commit of the user's has.
import { capList, shortHash } from '../common/caps.js';
import type { LineCommit, OwnWork } from './branch-line.js';
import type { LoggedCommit, Repository } from './workspace.js';

const MOST_COMMITS_NAMED = 10;
const MOST_SQUASHES_TRIED = 20;

export function headOf({ base, line }: OwnWork): string {
  return line.at(-1)?.id ?? base;
}

/** The commit that the whole of the run's work stands on. */
export function upstreamOf({ base, line }: OwnWork): string {
  return line.findLast(({ upstream }) => upstream)?.upstream ?? base;
}

/** Marks one of the `count` new commits that together bring a run up to `head`. It outlives a rebase or a squash. */
export function resultTrailer(head: string, index: number, count: number): string {
  return `Troupe-Result: ${head} ${index + 1}/${count}`;
}

/** The commits of tasks, and of people who pushed, whose work `commit` does not have, oldest first. */
export async function missingFrom(repository: Repository, work: OwnWork, commit: string): Promise<LineCommit[]> {
  const rest = work.line.slice(await countDelivered(repository, work, commit));
  return rest.filter(({ upstream, pushed, parents }) => pushed || !upstream || parents.length === 1);
}

/** Whether a commit under `commit` has all the run's changes, though no mark says so, as after a forge's squash. */
export async function wasSquashed(repository: Repository, work: OwnWork, commit: string): Promise<boolean> {
  const [head, footing] = [headOf(work), upstreamOf(work)];
  if (!(await repository.isAncestor(footing, commit))) return false;
  const paths = (await repository.changes(footing, head)).map(({ path }) => path);
  const [path] = paths.filter((each) => !each.includes('\uFFFD'));
  if (path === undefined) return false;
  // A rebase ends in one of the run's own commits.
  const marked = (await repository.log(footing, commit, `Troupe-Run: ${work.run}`)).at(-1)?.id;
  const touching = (await repository.history(footing, commit, path)).slice(0, MOST_SQUASHES_TRIED);
  for (const candidate of marked ? [marked, ...touching] : touching) {
    const tree = await repository.treeOf(candidate);
    const merged = await repository.combine(head, await repository.commit(tree, [footing], 'Stand-in for a merge'));
    if (merged.conflicts.length === 0 && merged.tree === tree) return true;
  }
  return false;
}

/**
 * The commit from which the run's head differs by just the work that `commit` lacks. Git's merge base is not that: it
 * would count as the run's whatever the user has dropped since, or has on another branch.
 */
export async function footingFor(repository: Repository, work: OwnWork, commit: string): Promise<string> {
  const count = await countDelivered(repository, work, commit);
  return work.line.slice(count).findLast(({ upstream }) => upstream)?.upstream ?? work.line[count - 1]?.id ?? work.base;
}

/** The commits under the run's work that `commit` lacks, newest first, as lines for a person. */
export async function listLeftOut(repository: Repository, work: OwnWork, commit: string): Promise<string[]> {
  const own = new Set(work.line.slice(0, await countDelivered(repository, work, commit)).map(({ id }) => id));
  const lacking = (await repository.log(commit, await footingFor(repository, work, commit))).reverse();
  const named = lacking.flatMap(({ id, message }) => (own.has(id) ? [] : `${shortHash(id)} ${message.split('\n')[0]}`));
  return capList(named, MOST_COMMITS_NAMED).map((line) => `  ${line}`);
}

/** How many commits of the line have reached `commit`: themselves, rebased, or in the commits that `apply` made. */
async function countDelivered(repository: Repository, { run, base, line }: OwnWork, commit: string): Promise<number> {
  // A person's commits have no mark to be found by.
  const found = await repository.log(
    base,
    commit,
    line.some(({ pushed }) => pushed) ? undefined : `Troupe-Run: ${run}`,
  );
  const reached = new Set([...found.map(({ id }) => id), ...wholeResults(found)]);
  const likeness = ({ authored, message }: LoggedCommit): string => `${authored} ${message}`;
  const copies = new Set(found.map(likeness));
  let count = line.findLastIndex(({ id }) => reached.has(id)) + 1;
  for (let next = line[count]; next?.parents.length === 1 && copies.has(likeness(next)); next = line[count]) count++;
  return count;
}

/** The heads for which every one of the marked commits is there. */
function wholeResults(commits: readonly LoggedCommit[]): string[] {
  const marks = commits.flatMap(({ message }) => [...message.matchAll(/Troupe-Result: (\w+) \d+\/(\d+)/g)]);
  const seen = new Map<string, Set<string>>();
  return marks.flatMap(([mark, head = '', count]) => {
    const parts = (seen.get(`${head} ${count}`) ?? new Set<string>()).add(mark);
    seen.set(`${head} ${count}`, parts);
    return parts.size === Number(count) ? head : [];
  });
}
