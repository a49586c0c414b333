import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Environment } from '../../system/process.js';
import type { Moves } from '../relocate.js';

/** A worktree whose files are in place, and the user's checkout that it stands for. */
export interface Site {
  root: string;
  dir: string;
  /** Outside the worktree, and its own: takes the place of a build folder that the user's projects share. */
  buildDir: string;
  /** The tracked paths. */
  files: readonly string[];
  env: Environment;
  moves: Moves;
  signal: AbortSignal;
}

export type Command = readonly string[];

/** Without the flags that only spare time and noise, which the log has. */
export function shownCommand(command: Command): string {
  return command
    .filter((word) => !/^--(prefer-offline|no-audit|no-fund|(fetch-|include=|config\.).*)$/.test(word))
    .join(' ');
}

/** How a project is installed in a fresh clone. */
export interface FreshInstall {
  /** With none, the clean room does as any worktree. */
  commands: Command[];
  /** Fills the package manager's cache, and runs none of the project's scripts. */
  download?: Command;
  /** Where `first` and then `rest` do what `commands` do. `first` fills `folder` from nothing but `inputs`. */
  inTwo?: { folder: string; inputs: string; first: Command; rest: Command[] };
  /** Why it is not an install from a lockfile. */
  lack?: string;
}

export const NO_LOCKFILE = 'there is no lockfile';

/** Where a build tool puts what it compiles. */
export interface BuildFolder {
  /** An absolute path. */
  dir: string;
  /** A digest of the project's settings that may shape a package without the tool's knowing. */
  settings: string;
  /** For each package from outside the project, the paths in `top` that were made for it. */
  packagesIn(top: string): Promise<Map<string, string[]>>;
}

/** The dependencies of one project. Paths are relative to the top of the worktree. */
export interface Project {
  /** Its package manager. */
  program: string;
  /** Where its commands run; `.` for the top. */
  path: string;
  /** Where its dependencies go, and the files that are known to come with them. */
  folders: string[];
  /** Its install also puts files among the sources, which it needs. */
  buildsInPlace?: boolean;
  buildFolders?: BuildFolder[];
  /** The absolute paths of the user's install. Empty if they have none. */
  sources: string[];
  /** A digest of what its manifests and lockfiles ask for, as they are under `top`. */
  demands(top: string): string;
  /** Copies the user's install, and resolves with whether the copy looks complete. */
  copy(): Promise<boolean>;
  /** Makes a place for packages where the copy gave none, so that not even `setup` installs them system-wide. */
  scaffold?: Command;
  /** Whether a failed install is an error, though the manifests are the user's. */
  needsInstall: boolean;
  /** Undefined if there is nothing to install. `isChanged` if the manifests are not the user's. */
  install(isChanged?: boolean): Command | undefined;
  /** For when that fails: what it cannot do without, and then each list of tools, which need not all suit this machine. */
  installInParts?(): Command[];
  fresh(): FreshInstall;
  /** The scripts of its own that an install runs, and that may make something from its files. */
  scripts: Command[];
  /** Makes the lockfile agree with the manifests. Undefined where there is none. */
  lock: Command | undefined;
  /** What commands need in their environment, given what they have so far. */
  env(current: Environment): Environment;
}

export type Ecosystem = (site: Site) => Project[];

/** Whether a project in this folder is likely a sample, whose dependencies nobody is waiting for. */
export function isSample(path: string): boolean {
  return /(^|\/)(\..+|_*(tests?|fixtures?)_*|testdata|examples?|samples?|templates?|docs?|vendor|benchmarks?)(\/|$)/i.test(
    path,
  );
}

/** Whether `setup` calls the project's package manager itself, perhaps with flags that the install needs. */
export function isInstalledBy(setup: string | undefined, { program }: Project): boolean {
  return new RegExp(`\\b${program} +(ci|i|install|sync)\\b`).test(setup ?? '');
}

export function isOnPath(program: string, env: Environment): boolean {
  return (env.PATH ?? '').split(delimiter).some((dir) => existsSync(join(dir, program)));
}

/** Whether `path` is `folder` or lies in it. Both are relative, with `.` for the top. */
export function isIn(path: string, folder: string): boolean {
  return folder === '.' || path === folder || path.startsWith(`${folder}/`);
}
