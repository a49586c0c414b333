// Which part of a run's branch is the run's own work, and how much of that a commit of the user's has.
import { capList, shortHash } from '../common/caps.js';
import type { LoggedCommit, Repository } from './workspace.js';

const MOST_COMMITS_NAMED = 10;

export interface OwnWork {
  run: string;
  base: string;
  /** The branch after its base, by first parents, oldest first: tasks' commits, and merges of the user's. */
  line: LoggedCommit[];
}

export async function readOwnWork(repository: Repository, run: string, base: string, head: string): Promise<OwnWork> {
  const commits = new Map((await repository.log(base, head)).map((commit) => [commit.id, commit]));
  const line: LoggedCommit[] = [];
  for (let commit = commits.get(head); commit; commit = commits.get(commit.parents[0] ?? '')) line.push(commit);
  return { run, base, line: line.reverse() };
}

export function headOf({ base, line }: OwnWork): string {
  return line.at(-1)?.id ?? base;
}

export function isMerge({ parents }: LoggedCommit): boolean {
  return parents.length > 1;
}

/** Marks one of the `count` new commits that together bring a run up to `head`. It outlives a rebase or a squash. */
export function resultTrailer(head: string, index: number, count: number): string {
  return `Troupe-Result: ${head} ${index + 1}/${count}`;
}

/** The tasks' commits whose work `commit` does not have, oldest first. */
export async function missingFrom(repository: Repository, work: OwnWork, commit: string): Promise<LoggedCommit[]> {
  return work.line.slice(await countDelivered(repository, work, commit)).filter((each) => !isMerge(each));
}

/**
 * The commit from which the run's head differs by just the work that `commit` lacks. Git's merge base is not that: it
 * would count as the run's whatever the user has dropped since, or has on another branch.
 */
export async function footingFor(repository: Repository, work: OwnWork, commit: string): Promise<string> {
  const count = await countDelivered(repository, work, commit);
  return work.line.slice(count).findLast(isMerge)?.parents[1] ?? work.line[count - 1]?.id ?? work.base;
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
  const found = await repository.log(base, commit, `Troupe-Run: ${run}`);
  const reached = new Set([...found.map(({ id }) => id), ...wholeResults(found)]);
  const likeness = ({ authored, message }: LoggedCommit): string => `${authored} ${message}`;
  const copies = new Set(found.map(likeness));
  let count = line.findLastIndex(({ id }) => reached.has(id)) + 1;
  for (let next = line[count]; next && !isMerge(next) && copies.has(likeness(next)); next = line[count]) count++;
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
