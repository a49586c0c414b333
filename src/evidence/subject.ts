import type { Output } from '../contract/model.js';
import type { Environment, Supervisor } from '../system/process.js';
import type { Repository } from '../workspace/workspace.js';

/** By command, the tests that failed on the base. Under `suites:COMMAND`, how many tests each suite ran there. */
export type Baseline = Record<string, string[]>;

/** A commit to check, and the means to do so. */
export interface Subject {
  repository: Repository;
  commit: string;
  tree: string;
  outputs: readonly Output[];
  /** The commit before the change. Without it, `reproduces` only has to pass. */
  base?: string;
  /**
   * Makes a worktree hold exactly that commit, built and ready. It is called before every command, and must undo what
   * the last one did to tracked files. `env` is the whole environment of a command.
   */
  checkout(commit: string): Promise<{ dir: string; env: Environment }>;
  supervisor: Supervisor;
  log: string;
  /** For each check. */
  timeoutMs: number;
  signal: AbortSignal;
  /** A failed `test_passes` runs once more, and is flaky if it then passes. */
  retryOnce?: boolean;
  baseline?: Baseline;
}
