import { readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import type { z } from 'zod';
import { clip } from '../common/caps.js';
import { codeOf, messageOf } from '../common/errors.js';
import { isLockfile } from '../workspace/lockfiles.js';
import { parentsOf } from '../workspace/trees.js';
import type { Repository } from '../workspace/workspace.js';

const LARGEST_BYTES = 2 ** 20;
const INSTALLED = /(^|\/)(node_modules|\.?venv|\.tox|__pycache__|\.task-manifest)\//;
const PARSERS = {
  json: (text: string): unknown => JSON.parse(text),
  toml: (text: string): unknown => parseToml(text),
  yaml: (text: string): unknown => parseYaml(text, { merge: true, logLevel: 'error' }),
};

/** The files of a checkout, by their paths from its top. One that cannot be read counts as empty, and is remembered. */
export class ProjectFiles {
  /** The cause, by path. */
  readonly unreadable = new Map<string, string>();
  private readonly known: Set<string>;
  private readonly folders: Set<string>;
  private readonly parsed = new Map<string, unknown>();

  constructor(
    readonly root: string,
    readonly paths: readonly string[],
  ) {
    this.known = new Set(paths);
    this.folders = new Set(['.', ...paths.flatMap(parentsOf)]);
  }

  /** With those that are not yet committed, but for what an install has left. */
  static async of(repository: Repository): Promise<ProjectFiles> {
    const [committed, others] = await Promise.all([
      repository.resolve('HEAD').then(repository.listFiles, () => []),
      repository.uncommitted(),
    ]);
    const isOwn = (path: string): boolean => !INSTALLED.test(path) && !isLockfile(path) && !path.endsWith('/');
    const paths = new Set([...committed, ...others.filter(isOwn)]);
    return new ProjectFiles(repository.root, [...paths].sort());
  }

  has(...path: string[]): boolean {
    return this.known.has(posix.join(...path));
  }

  /** Whether the repository has a lockfile in `dir`. One that only this checkout has says nothing of what CI installs. */
  isLocked(dir: string): boolean {
    return this.paths.some((path) => isLockfile(path) && posix.dirname(path) === dir);
  }

  hasFolder(...path: string[]): boolean {
    return this.folders.has(pathFrom(...path));
  }

  /** The path of the first of `names` that is in `dir`. */
  first(dir: string, names: readonly string[]): string | undefined {
    return names.map((name) => posix.join(dir, name)).find((path) => this.known.has(path));
  }

  named(name: RegExp): string[] {
    return this.paths.filter((path) => name.test(path.slice(path.lastIndexOf('/') + 1)));
  }

  isExecutable(path: string): boolean {
    return Boolean((statSync(join(this.root, path), { throwIfNoEntry: false })?.mode ?? 0) & 0o100);
  }

  text(...parts: string[]): string {
    const path = posix.join(...parts);
    if (!this.known.has(path)) return '';
    try {
      const stats = statSync(join(this.root, path));
      if (!stats.isFile()) throw new Error('it is not a plain file');
      if (stats.size > LARGEST_BYTES) throw new Error('it is over 1 MB');
      const text = new TextDecoder().decode(readFileSync(join(this.root, path)));
      if (text.includes('\0')) throw new Error('it is not UTF-8 text');
      return text.replace(/\r\n?/g, '\n');
    } catch (error) {
      // Deleted since the last commit, or outside a sparse checkout.
      if (codeOf(error) !== 'ENOENT') this.passOver(path, messageOf(error));
      return '';
    }
  }

  data<Shape>(path: string, format: keyof typeof PARSERS, schema: z.ZodType<Shape>): Shape | undefined {
    if (!this.parsed.has(path)) {
      this.parsed.set(path, undefined);
      const text = this.text(path);
      try {
        if (text.trim()) this.parsed.set(path, PARSERS[format](text) ?? undefined);
      } catch (error) {
        this.passOver(path, `it is not ${format.toUpperCase()}: ${messageOf(error)}`);
      }
    }
    const value = this.parsed.get(path);
    if (value === undefined) return undefined;
    const { data, error } = schema.safeParse(value);
    const [issue] = error?.issues ?? [];
    if (issue) this.passOver(path, `${issue.path.join('.') || 'its top'} has the wrong shape: ${issue.message}`);
    return data;
  }

  private passOver(path: string, cause: string): void {
    this.unreadable.set(path, clip(cause.split('\n')[0] ?? '', 200).replace(/[.:]$/, ''));
  }
}

/** Joined, with `.` for the top and no slash at the end. */
export function pathFrom(...parts: string[]): string {
  return posix.join(...parts).replace(/\/$/, '');
}
