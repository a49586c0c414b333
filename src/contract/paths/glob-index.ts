import { baseOf } from './glob.js';

/** Finds the globs that could hold a path by the path's own folders, so that no lookup visits them all. */
export class GlobIndex<T> {
  private readonly byBase = new Map<string, Set<T>>();

  add(glob: string, value: T): void {
    const base = baseOf(glob.normalize());
    this.byBase.set(base, (this.byBase.get(base) ?? new Set<T>()).add(value));
  }

  /** The values of globs that start at or above this path or glob, the nearest first. */
  *above(pathOrGlob: string): Generator<T> {
    for (let base = baseOf(pathOrGlob.normalize()); ; base = base.slice(0, Math.max(0, base.lastIndexOf('/')))) {
      yield* this.byBase.get(base) ?? [];
      if (base === '') return;
    }
  }
}
