import type { Boundary, Task } from '../model.js';
import { baseOf, globsMeet, isUnder, matchesGlob, plainFolder } from './glob.js';

export function boundaryOf(task: Pick<Task, 'outputs' | 'allowedPaths' | 'forbiddenPaths'>): Boundary {
  return { files: task.outputs.map(({ file }) => file), allowed: task.allowedPaths, forbidden: task.forbiddenPaths };
}

/** All that a task names as its own to change. */
export function pathsOf({ outputs, allowedPaths }: Pick<Task, 'outputs' | 'allowedPaths'>): string[] {
  return [...outputs.map(({ file }) => file), ...allowedPaths];
}

/** Dot files match, a folder means all under it, and brackets also match themselves. */
export function matchesAny(globs: readonly string[], path: string): boolean {
  const normal = path.normalize();
  return globs.some((glob) => matchesGlob(glob.normalize(), normal));
}

export function isInside(boundary: Boundary, path: string): boolean {
  const normal = path.normalize();
  const granted = boundary.files.some((file) => file.normalize() === normal) || matchesAny(boundary.allowed, path);
  return granted && !matchesAny(boundary.forbidden, path);
}

/** Errs towards true: it is never false when some path is inside both. */
export function overlaps(a: Boundary, b: Boundary): boolean {
  if ([...a.files, ...b.files].some((file) => isInside(a, file) && isInside(b, file))) return true;
  const forbidden = [...a.forbidden, ...b.forbidden].flatMap((glob) => plainFolder(glob.normalize()) ?? []);
  const usable = ({ allowed }: Boundary): string[] =>
    allowed
      .map((glob) => glob.normalize())
      .filter((glob) => !forbidden.some((folder) => isUnder(folder, baseOf(glob))));
  const others = usable(b);
  return usable(a).some((glob) => others.some((other) => globsMeet(glob, other)));
}
