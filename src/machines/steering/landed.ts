// Which of the files that another task has landed concern a worker, and which are worth a new call.

import type { Boundary, Task } from '../../contract/model.js';
import { isInside, matchesAny } from '../../contract/paths/boundary.js';

function isInput({ inputs }: Task, path: string): boolean {
  return matchesAny(
    inputs.map(({ file }) => file),
    path,
  );
}

/** `seen` is what its agent has shown that it read or edited. */
export function concerns(task: Task, boundary: Boundary, seen: ReadonlySet<string>, path: string): boolean {
  return seen.has(path) || isInput(task, path) || isInside(boundary, path);
}

/** For an agent that takes no input, and can only be told by starting it again. `changed` is what it has changed. */
export function outdates(task: Task, changed: ReadonlySet<string>, path: string): boolean {
  return !task.sideEffect && (changed.has(path) || isInput(task, path));
}
