import type { WorkspaceSettings } from '../contract/model.js';
import type { Environment } from '../system/process.js';

export interface LeaseRequest {
  /** The worktree's HEAD. */
  base: string;
  /** A tree or commit whose files it starts with, if not the base's. */
  files?: string;
  /** Where unsaved changes go if this process dies before `release`. Without it they are of no value. */
  saveAs?: string;
  /** For one who only reads: nothing is copied in, installed or set up. */
  filesOnly?: boolean;
  settings: WorkspaceSettings;
  /** Gets the output of installs, `setup` and `build`. */
  log: string;
  signal: AbortSignal;
}

/** A folder outside the checkout, held by one user at a time, in which the project's own commands work. */
export interface Worktree {
  readonly dir: string;
  /** What to add to the environment of a command that runs here. */
  readonly env: Environment;
  /** The tree of the files as they stand, whatever git commands a worker ran. Never holds `.task-manifest/`. */
  record(): Promise<string>;
  /**
   * Makes the files exactly those of `commit`, with dependencies to match and no other ignored file than the copied
   * ones, then runs `build`. From here on nothing is saved after a crash. Throws a TroupeError if a step fails.
   */
  prepareChecks(commit: string): Promise<void>;
  /** Runs `setup`, or else the package manager, so that the lockfiles agree with the manifests. */
  settleLockfiles(): Promise<void>;
  release(): Promise<void>;
}

/** A bounded pool, shared by all of Troupe's processes that work on one repository. */
export interface Worktrees {
  /** Throws a TroupeError with the cause if no worktree can be made. */
  lease(request: LeaseRequest): Promise<Worktree>;
  /** Commits what dead processes' workers left, each on its base and under its `saveAs` ref. Resolves with the refs. */
  salvage(): Promise<string[]>;
  /** Salvages, then removes the worktrees that nobody holds. */
  clean(): Promise<{ removed: number; freedBytes: number; saved: string[] }>;
}
