// Finds by trial which of the user's untracked files a check needs.
import { basename, parse } from 'node:path';

/** No further trial begins after so many, or so long. */
const MOST_TRIALS = 12;
const PATIENCE_MS = 5 * 60_000;

/** Runs the check in a worktree that also has these paths of the user's. */
export type PassesWith = (paths: string[]) => Promise<boolean>;

/** Tries first those that `text` names, and then, with `triesAll`, all of them. */
export async function neededFiles(
  untracked: string[],
  { text, triesAll, passesWith }: { text: string; triesAll: boolean; passesWith: PassesWith },
): Promise<string[] | undefined> {
  // They go together: without `.env.test`, a suite may take the database of `.env` for its own.
  const isEnv = (path: string): boolean => /^\.env(\.|$)/.test(basename(path));
  const whole = (paths: string[]): string[] =>
    paths.some(isEnv) ? [...new Set([...paths, ...untracked.filter(isEnv)])] : paths;
  const words = new Set(text.split(/[^\w-]+/));
  const named = untracked.filter((path) => text.includes(basename(path)) || words.has(parse(path).name));
  const needed = await fewestThatMend(triesAll ? [named, untracked] : [named], (paths) => passesWith(whole(paths)));
  // A check that now passes with none of them had another cause.
  return needed && !(await passesWith([])) ? whole(needed) : undefined;
}

/** Takes the first of the lists with which the command passes, and drops from it what is not needed. */
async function fewestThatMend(lists: string[][], passesWith: PassesWith): Promise<string[] | undefined> {
  const deadline = Date.now() + PATIENCE_MS;
  const tried = new Set(['']);
  const passes = async (paths: string[]): Promise<boolean> => {
    const key = paths.toSorted().join('\0');
    if (tried.has(key) || tried.size > MOST_TRIALS || Date.now() > deadline) return false;
    tried.add(key);
    return passesWith(paths);
  };
  const shrunk = async (kept: string[], doubted: string[]): Promise<string[]> => {
    if (doubted.length === 1) return doubted;
    const [first, second] = [doubted.slice(0, doubted.length / 2), doubted.slice(doubted.length / 2)];
    for (const half of [first, second]) if (await passes([...kept, ...half])) return shrunk(kept, half);
    const ofFirst = await shrunk([...kept, ...second], first);
    return [...ofFirst, ...(await shrunk([...kept, ...ofFirst], second))];
  };
  for (const list of lists) if (await passes(list)) return shrunk([], list);
  return undefined;
}
