import type { Task } from '../model.js';
import { boundaryOf, overlaps } from './boundary.js';
import { GlobIndex } from './glob-index.js';
import { pathKey } from './normalise.js';

/** Pairs grow with the square of the tasks, so the search ends after this many. */
const MOST_PAIRS = 50_000;

/** Two tasks whose boundaries overlap, in the contract's order, and a path or glob of one that meets the other. */
export interface Conflict {
  first: Task;
  second: Task;
  path: string;
}

/** `isComplete` is false where more than `most` exist, or the search ended early. */
export function findConflicts(
  tasks: Task[],
  most: number,
  matters: (a: Task, b: Task) => boolean = () => true,
): { conflicts: Conflict[]; isComplete: boolean } {
  const conflicts: Conflict[] = [];
  const seen = new Set<number>();
  let pairs = 0;
  for (const [i, j, path] of candidates(tasks)) {
    if (++pairs > MOST_PAIRS) return { conflicts, isComplete: false };
    const [first, second] = [tasks[Math.min(i, j)] as Task, tasks[Math.max(i, j)] as Task];
    const pair = Math.min(i, j) * tasks.length + Math.max(i, j);
    if (seen.has(pair) || !matters(first, second)) continue;
    const own = boundaryOf(tasks[i] as Task);
    const part = own.files.includes(path) ? { files: [path], allowed: [] } : { files: [], allowed: [path] };
    if (!overlaps({ ...own, ...part }, boundaryOf(tasks[j] as Task))) continue;
    if (conflicts.length === most) return { conflicts, isComplete: false };
    seen.add(pair);
    conflicts.push({ first, second, path });
  }
  return { conflicts, isComplete: true };
}

function* candidates(tasks: Task[]): Generator<[number, number, string]> {
  const globs = new GlobIndex<number>();
  const lastWriter = new Map<string, number>();
  for (const [i, task] of tasks.entries()) for (const glob of task.allowedPaths) globs.add(glob, i);
  for (const [i, task] of tasks.entries()) {
    const { files, allowed } = boundaryOf(task);
    for (const file of files) {
      const j = lastWriter.get(pathKey(file)) ?? i;
      if (j !== i) yield [i, j, file];
      lastWriter.set(pathKey(file), i);
    }
    for (const path of [...files, ...allowed]) for (const j of globs.above(path)) if (j !== i) yield [i, j, path];
  }
}
