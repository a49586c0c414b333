// What the user's checkout says of its projects. A worker could name any host or folder in its own files.
import { spawnSync } from 'node:child_process';
import { basename, dirname, join, relative } from 'node:path';
import type { Environment } from '../system/process.js';
import { isSample } from '../workspace/ecosystems/ecosystem.js';
import { namesIn, textAt } from '../workspace/files.js';
import { WITHOUT_INHERITED_GIT } from '../workspace/git.js';
import { follow, isUnder } from './mounts.js';

const MANIFESTS = [
  ...['package.json', 'pyproject.toml', 'setup.py', 'requirements*.txt', 'go.mod', 'Cargo.lock', 'pom.xml'],
  ...['*.gradle', '*.gradle.kts'],
];
const MOST_FOLDERS = 100;

/** Undefined also for what this user may not read, as when a variable is still that of the user who ran sudo. */
export function textOf(path: string): string | undefined {
  try {
    return textAt(path);
  } catch {
    return undefined;
  }
}

/** None for a folder that this user may not read. */
export function pathsInFolder(folder: string): string[] {
  try {
    return namesIn(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

export class UsersCheckout {
  /** The top, and the folders in which git has a manifest, the outer ones first. */
  readonly folders: string[];
  private readonly files: string[];

  constructor(
    readonly root: string,
    private readonly env: Environment,
    /** Real paths, under which a sandbox may write. */
    private readonly writable: readonly string[],
  ) {
    const below = this.tracked(MANIFESTS.map((name) => `:(glob)**/${name}`)).map(dirname);
    this.folders = [...new Set(['.', ...below])]
      .filter((path) => path === '.' || !isSample(path))
      .sort((a, b) => a.length - b.length)
      .slice(0, MOST_FOLDERS)
      .map((path) => join(root, path));
    this.files = this.folders.flatMap(pathsInFolder);
  }

  /** Whether no sandbox can have written it, nor a link on the way to it. */
  isUsers(path: string): boolean {
    const links = new Map<string, string>();
    const way = [follow(path, links), ...links.keys()];
    return !way.some((each) => this.writable.some((folder) => isUnder(each, folder)));
  }

  /** The paths of that name in the projects' folders, with `more` after each. */
  find(name: RegExp, more = ''): string[] {
    const found = this.files.flatMap((path) => (name.test(basename(path)) ? join(path, more) : []));
    return found.filter((path) => this.isUsers(path));
  }

  texts(name: RegExp, more = ''): string[] {
    return this.find(name, more).flatMap((path) => textOf(path) ?? []);
  }

  /** Whether git has it, or anything in it. A link counts as itself, and not as what it leads to. */
  tracks(path: string): boolean {
    const [root, place] = [follow(this.root), join(follow(dirname(path)), basename(path))];
    return isUnder(place, root) && this.tracked([`:(literal)${relative(root, place) || '.'}`]).length > 0;
  }

  /** None outside a repository. */
  private tracked(pathspecs: readonly string[]): string[] {
    const { stdout } = spawnSync('git', ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--', ...pathspecs], {
      cwd: this.root,
      env: { ...this.env, ...WITHOUT_INHERITED_GIT },
      encoding: 'utf8',
      maxBuffer: Number.POSITIVE_INFINITY,
    });
    return stdout?.split('\0').filter(Boolean) ?? [];
  }
}
