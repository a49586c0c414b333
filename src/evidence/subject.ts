import type { Boundary, Output } from '../contract/model.js';
import type { ProcessResult, Supervisor } from '../system/process.js';
import type { Prepared } from '../workspace/lease.js';
import type { Repository } from '../workspace/workspace.js';
import type { Company } from './turns.js';

/** By command, the tests that failed on the base. Under `suites:COMMAND`, how many tests each suite ran there. */
export type Baseline = Record<string, string[]>;

/** The change that a commit's checks judge, and so must leave as it is. */
export interface Change {
  /** The commit before it. */
  since: string;
  /** Where the commit holds the work of other tasks too. */
  within?: Boundary;
  /** Its checks may be a side effect, and run once. */
  isOnce?: boolean;
}

/** A folder that is ready for one command. `env` is that command's whole environment. */
export interface Checkout extends Prepared {
  dir: string;
  isClean: boolean;
}

export interface InTurn {
  result: ProcessResult;
  wasCrowded: boolean;
}

/** A commit to check, and the means to do so. */
export interface Subject {
  repository: Repository;
  commit: string;
  tree: string;
  outputs: readonly Output[];
  /** The commit before the change. Without it, `reproduces` only has to pass. */
  base?: string;
  change?: Change;
  /** Makes a worktree hold exactly that commit, built and ready. It is called before every command. */
  checkout(commit: string): Promise<Checkout>;
  supervisor: Supervisor;
  log: string;
  /** What evidence calls that log, where a reader can find it. */
  logName?: string;
  /** For each check that sets none. */
  timeoutMs: number;
  exclusive?: boolean;
  /** Nor beside a worker. */
  alone?: boolean;
  /** Runs a check's command when its turn has come. `wasCrowded` says whether another check ran meanwhile. */
  inTurn(command: string, company: Company, run: () => Promise<ProcessResult>, mustFail?: boolean): Promise<InTurn>;
  onCrowded?(): void;
  signal: AbortSignal;
  /** A failed `test_passes` runs once more, and is flaky if it then passes. */
  retryOnce?: boolean;
  baseline?: Baseline;
}
