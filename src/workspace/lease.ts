import type { Access, Sandboxed } from '../common/access.js';
import { TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import type { WorkspaceSettings } from '../contract/model.js';
import type { Environment, ProcessResult, Supervisor } from '../system/process.js';

/** Of an install, `setup` or `build`. */
export class CommandFailure extends TroupeError {
  constructor(
    readonly problem: string,
    readonly command: string,
    readonly result: ProcessResult,
  ) {
    super('workspace-command-failed', printable(`${problem}\n${result.output}`).trimEnd());
  }
}

export interface LeaseRequest {
  /** The worktree's HEAD. */
  base: string;
  /** A tree or commit whose files it starts with, if not the base's. */
  files?: string;
  /** Where unsaved changes go if this process dies before `release`. Without it they are of no value. */
  saveAs?: string;
  /** Before approval: it gets a copy of the user's install, but no command runs and `copy` is not heeded. */
  filesOnly?: boolean;
  /** Adds the user's untracked rules and instructions for agents. They are never recorded, and gone before a check. */
  forAgent?: boolean;
  /** It is made ready at once for checks of the base, as by `install`. */
  forChecks?: boolean;
  /** Before approval, for checks: it fails where it would have to run an install or `setup`. */
  noInstall?: boolean;
  /**
   * Asks for a clean room: a new folder, for checks alone, with a fresh install. This is the commit before the work, on
   * which a failed install is tried to see whether the work broke it.
   */
  cleanSince?: string;
  settings: WorkspaceSettings;
  /** Runs installs, `setup` and `build`, in the place of the pool's. */
  supervisor?: Supervisor;
  /** Gets the output of installs, `setup` and `build`. */
  log: string;
  signal: AbortSignal;
}

export interface AheadWishes extends Pick<LeaseRequest, 'log' | 'signal'> {
  spares: number;
  cleanRoom: boolean;
}

/** What a check is given beside the commit and its dependencies, by path. */
export interface Given {
  copied?: string[];
  siblings?: string[];
  /** What these two commands made. */
  setup?: string[];
  build?: string[];
}

export interface Installed {
  commands: string[];
  /** Where the install was not a fresh one from a lockfile: why not, and what was done instead. */
  instead: string[];
  sandbox?: Sandboxed;
}

export interface Prepared {
  /** The files as they now stand, which differ from the commit's where the install or the build changed them. */
  tree: string;
  /** What to add to the environment of the check. */
  env: Environment;
  access: Access;
  given: Given;
  /** The tree once the check has run, without the files that it added. */
  recordTracked(): Promise<string>;
}

/** A folder outside the checkout, held by one user at a time, in which the project's own commands work. */
export interface Worktree {
  readonly dir: string;
  /** What to add to the environment of a command that runs here. */
  readonly env: Environment;
  /** What such a command needs in a sandbox. */
  readonly access: Access;
  /** Its install may hold what a script made from the files of another commit, or lack it. */
  readonly mayBeStale: boolean;
  /** The tree of the files as they stand, whatever git commands a worker ran. Never holds `.task-manifest/`. */
  record(): Promise<string>;
  /** Records the files and gives their tree to `store`. If either fails, they stay after `release`, for `salvage`. */
  save<T>(store: (tree: string) => Promise<T>): Promise<T>;
  /**
   * Makes the files exactly those of `commit`, with dependencies to match and no other ignored file than the copied
   * ones. From here on nothing is saved after a crash. Throws a TroupeError if a step fails.
   */
  install(commit: string): Promise<Installed>;
  /** The same, and then `build`, for one command. Nothing is left of the command before. */
  prepareChecks(commit: string): Promise<Prepared>;
  /** Begins to download, with no scripts, the packages that a clean room will install. `release` ends it. */
  downloadAhead(): void;
  /**
   * Gets `spares` free worktrees ready with the dependencies that this one began with, and with `cleanRoom` also the
   * packages of the next clean room. It outlasts `release`, and holds those packages until `signal` aborts.
   */
  workAhead(wishes: AheadWishes): Promise<void>;
  /** Installs `commit`, and gives a digest of all but its tree that a check would meet here. */
  conditions(commit: string): Promise<string>;
  /** Runs `setup`, or else the package manager, so that the lockfiles agree with the manifests. */
  settleLockfiles(): Promise<void>;
  release(): Promise<void>;
}

/** A bounded pool, shared by all of Troupe's processes that work on one repository. */
export interface Worktrees {
  /** Throws a TroupeError with the cause if no worktree can be made. */
  lease(request: LeaseRequest): Promise<Worktree>;
  /** Commits the work that was left unsaved, each on its base and under its `saveAs` ref, or `only` that of one ref. */
  salvage(only?: string): Promise<string[]>;
  /** Salvages, then removes the worktrees that nobody holds. */
  clean(): Promise<{ removed: number; freedBytes: number; saved: string[] }>;
}
