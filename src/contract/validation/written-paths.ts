import type { Check } from '../model.js';
import { type NormalisedPath, normaliseGlob, normalisePath } from '../paths/normalise.js';
import { type Fault, fault, type KeyPath, quote } from '../source/source.js';

/** Normalises the paths under one place in a source. A bad one is added to `faults`, and stays as it was typed. */
export class WrittenPaths {
  constructor(
    private readonly at: (path: KeyPath) => KeyPath,
    private readonly faults: Fault[],
  ) {}

  file(typed: string, ...at: KeyPath): string {
    return this.take(normalisePath(typed), typed, at);
  }

  glob(typed: string, ...at: KeyPath): string {
    return this.take(normaliseGlob(typed), typed, at);
  }

  globs(typed: string[], ...at: KeyPath): string[] {
    return typed.map((glob, index) => this.glob(glob, ...at, index));
  }

  /** As `globs`, but one may also name a file or folder beside the repository, such as `../data`. */
  copies(typed: string[], ...at: KeyPath): string[] {
    return typed.map((path, index) => {
      const [, up = '', rest = path] = /^\s*((?:\.\.[\\/]){1,2})(?!\.\.)([^*?]+)$/.exec(path) ?? [];
      const below = this.take(normaliseGlob(rest), path, [...at, index]);
      return below === path ? path : up.replaceAll('\\', '/') + below;
    });
  }

  checks(checks: Check[]): Check[] {
    return checks.map((check, index) => {
      if (check.kind === 'file_exists')
        return { ...check, path: this.file(check.path, 'verification', index, 'file_exists') };
      if (check.kind !== 'test_passes' || !check.junit) return check;
      return { ...check, junit: this.file(check.junit, 'verification', index, 'junit') };
    });
  }

  private take(result: NormalisedPath, typed: string, at: KeyPath): string {
    if ('path' in result) return result.path;
    const [problem, advice] = result.problem.split('. ');
    this.faults.push(fault('bad-path', this.at(at), `the path ${quote(typed)} ${problem}`, `${advice}.`));
    return typed;
  }
}
