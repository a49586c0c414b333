import { z } from 'zod';
import type { Check, Output, Settings } from '../../contract/model.js';
import { runChecks } from '../../evidence/checks.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { Baseline, Subject } from '../../evidence/subject.js';
import type { Standards } from '../../machines/protocol.js';
import type { Environment } from '../../system/process.js';
import { withKeys } from '../../system/redact.js';
import type { LeaseRequest, Worktree } from '../../workspace/workspace.js';
import type { Runtime } from './runtime.js';

const baselineSchema = z.object({ baseline: z.record(z.string(), z.array(z.string())) });

/** For the project's checks, which have no task to take a time limit from. */
export const PROJECT_TIMEOUT_MS = 30 * 60_000;

export interface CheckOptions {
  outputs?: readonly Output[];
  timeoutMs: number;
  base?: string;
  retryOnce?: boolean;
  baseline?: Baseline;
}

/** One job's worktree, taken from the pool only if the job turns out to need it, and the checks that run in it. */
export class JobWorktree {
  private worktree: Worktree | undefined;
  /** The commit that it was last made ready to check. */
  private ready: string | undefined;
  private readonly passed = new Map<string, Evidence>();

  constructor(
    private readonly runtime: Runtime,
    private readonly settings: Settings,
    readonly log: string,
    private readonly signal: AbortSignal,
  ) {}

  /** Lends a jobTree for as long as `use` takes. */
  static async lend<T>(
    runtime: Runtime,
    settings: Settings,
    log: string,
    signal: AbortSignal,
    use: (jobTree: JobWorktree) => Promise<T>,
  ): Promise<T> {
    const jobTree = new JobWorktree(runtime, settings, log, signal);
    try {
      return await (runtime.session.sharedFiles?.logs.sending(log, () => use(jobTree)) ?? use(jobTree));
    } finally {
      await jobTree.worktree?.release();
    }
  }

  get env(): Environment {
    // Every command inherits every agent's key.
    const keys = Object.values(this.settings.agents).map(({ apiKeyEnv }) => apiKeyEnv);
    return withKeys({ ...this.runtime.env, ...this.worktree?.env }, keys);
  }

  async open(files: Pick<LeaseRequest, 'base' | 'files' | 'saveAs' | 'filesOnly'>): Promise<Worktree> {
    await this.worktree?.release();
    this.worktree = undefined;
    this.ready = undefined;
    const { log, signal } = this;
    const settings = this.settings.workspace;
    this.worktree = await (await this.runtime.worktrees()).lease({ ...files, settings, log, signal });
    return this.worktree;
  }

  /** A command that has passed here on the very same tree is not run again. */
  async check(commit: string, checks: readonly Check[], options: CheckOptions): Promise<Evidence[]> {
    const subject = await this.subject(commit, options);
    const keyOf = (command: string): string => `${subject.tree} ${command}`;
    const known = (check: Check): Evidence | undefined =>
      check.kind === 'test_passes' ? this.passed.get(keyOf(check.command)) : undefined;
    const reused = checks.flatMap((check) => known(check) ?? []);
    const fresh = await runChecks(
      checks.filter((check) => !known(check)),
      subject,
    );
    for (const item of fresh)
      if (item.kind === 'command' && item.passed && item.exitCode === 0) this.passed.set(keyOf(item.command), item);
    return [...fresh, ...reused];
  }

  async checkProject(commit: string, checks: readonly Check[], { baseline: blob }: Standards): Promise<Evidence[]> {
    if (checks.length === 0) return [];
    const baseline = blob ? (await this.runtime.session.bus.blobs.get(blob, baselineSchema)).baseline : undefined;
    return this.check(commit, checks, { timeoutMs: PROJECT_TIMEOUT_MS, retryOnce: true, baseline });
  }

  async subject(commit: string, { outputs = [], ...options }: CheckOptions): Promise<Subject> {
    const repository = await this.runtime.repository();
    const { log, signal, runtime } = this;
    const tree = await repository.treeOf(commit);
    return {
      ...options,
      repository,
      commit,
      tree,
      outputs,
      log,
      signal,
      supervisor: runtime.supervisor,
      checkout: (wanted) => this.checkout(wanted),
    };
  }

  private async checkout(commit: string): Promise<{ dir: string; env: Environment }> {
    const worktree = this.worktree ?? (await this.open({ base: commit }));
    // Preparing runs the build again, so it is skipped unless the last command changed the files.
    const isIntact =
      this.ready === commit && (await worktree.record()) === (await (await this.runtime.repository()).treeOf(commit));
    this.ready = undefined;
    if (!isIntact) await worktree.prepareChecks(commit);
    this.ready = commit;
    return { dir: worktree.dir, env: this.env };
  }
}
