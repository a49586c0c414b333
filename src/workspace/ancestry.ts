// What two clones can say to each other about the commits that they have.
import { type Git, operand } from './git.js';

/** Where commits that came from another clone's user are kept. */
export const RECEIVED = 'refs/troupe/@received';
const LANDMARKS = 200;

/** The first commits of HEAD's history. None in a shallow clone, which does not know them, or before a first commit. */
export async function rootCommits(git: Git): Promise<string[]> {
  return (await isShallow(git)) ? [] : listed(git, ['--max-parents=0', 'HEAD']);
}

/** Whether this clone may share history with one that has these roots. A shallow clone cannot tell. */
export async function mayDescendFrom(git: Git, roots: readonly string[]): Promise<boolean> {
  return (await present(git, roots)).length > 0 || isShallow(git);
}

/** The newest commits of this clone's branches, from which another clone can tell what it lacks. */
export async function landmarks(git: Git): Promise<string[]> {
  const newest = `--max-count=${LANDMARKS}`;
  const lists = await Promise.all([
    listed(git, [newest, 'HEAD']),
    listed(git, [newest, '--exclude=troupe/*', '--branches', '--remotes', `--glob=${RECEIVED}`]),
  ]);
  return [...new Set(lists.flat())];
}

/** The commits that a bundle of `commit` builds on, for a clone that has `known`. Undefined if it has `commit` too. */
export async function prerequisites(git: Git, commit: string, known: readonly string[]): Promise<string[] | undefined> {
  const input = [operand(commit), ...(await present(git, known)).map((each) => `^${each}`), ''].join('\n');
  const lines = (await git.text(['rev-list', '--boundary', '--stdin'], { input })).split('\n').filter(Boolean);
  return lines.length === 0 ? undefined : lines.flatMap((line) => (line.startsWith('-') ? line.slice(1) : [])).sort();
}

/** Those of the commits that are on a branch of a remote, as far as this clone knows. */
export async function pushedAmong(git: Git, commits: readonly string[]): Promise<Set<string>> {
  const here = await present(git, commits);
  const input = here.map((commit) => `${commit}\n`).join('');
  const unpushed = new Set((await git.text(['rev-list', '--stdin', '--not', '--remotes'], { input })).split('\n'));
  return new Set(here.filter((commit) => !unpushed.has(commit)));
}

async function present(git: Git, commits: readonly string[]): Promise<string[]> {
  const input = commits.map((commit) => `${operand(commit)}\n`).join('');
  const found = await git.text(['cat-file', '--batch-check=%(objectname)'], { input });
  return found.split('\n').filter((line) => /^[0-9a-f]+$/.test(line));
}

async function isShallow(git: Git): Promise<boolean> {
  return (await git.text(['rev-parse', '--is-shallow-repository'])) === 'true';
}

async function listed(git: Git, args: readonly string[]): Promise<string[]> {
  const { ok, stdout } = await git.attempt(['rev-list', ...args, '--']);
  return ok ? stdout.toString().split('\n').filter(Boolean) : [];
}
