import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Job } from '../../actors/job.js';
import { digest } from '../../common/slug.js';
import type { Check, Output, Settings } from '../../contract/model.js';
import { runChecks } from '../../evidence/checks.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { Baseline, Subject } from '../../evidence/subject.js';
import type { Plan } from '../../machines/plan.js';
import type { Standards } from '../../machines/step.js';
import { logFile } from '../../store/home.js';
import type { Environment } from '../../system/process.js';
import { withKeys } from '../../system/redact.js';
import type { LeaseRequest, Worktree } from '../../workspace/lease.js';
import { isLockfile } from '../../workspace/lockfiles.js';
import type { Combined } from '../../workspace/workspace.js';
import type { Runtime } from './runtime.js';
import { scratchDir } from './worker-setup.js';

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
export class JobWorkspace {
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

  /** Lends one for as long as `use` takes. */
  static async lend<T>(
    runtime: Runtime,
    settings: Settings,
    log: string,
    signal: AbortSignal,
    use: (workspace: JobWorkspace) => Promise<T>,
  ): Promise<T> {
    const workspace = new JobWorkspace(runtime, settings, log, signal);
    try {
      return await (runtime.session.sharedFiles?.logs.sending(log, () => use(workspace)) ?? use(workspace));
    } finally {
      await workspace.worktree?.release();
    }
  }

  /** Lends one for a job on a whole plan, whose log is named for the two. */
  static lendFor<T>(
    runtime: Runtime,
    plan: Plan,
    { name, signal }: Job<unknown>,
    use: (workspace: JobWorkspace) => Promise<T>,
  ): Promise<T> {
    const log = logFile(runtime.session.home, plan.run, `${plan.id}-${name}`);
    return JobWorkspace.lend(runtime, plan.settings, log, signal, use);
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

  /** Lends a folder whose edits are discarded: one with a commit's files, or else an empty one that is named for `id`. */
  async among<T>(
    { id, commit, filesOnly }: { id: string; commit?: string | null; filesOnly?: boolean },
    use: (dir: string) => Promise<T>,
  ): Promise<T> {
    return commit ? use((await this.open({ base: commit, filesOnly })).dir) : withEmptyFolder(id, use);
  }

  /** Merges a commit with a head. Where both changed a lockfile, the package manager settles it and no worker is asked to. */
  async combine(head: string, commit: string): Promise<Combined> {
    const repository = await this.runtime.repository();
    const merged = await repository.combine(head, commit);
    const lockfiles = merged.conflicts.filter(isLockfile);
    if (lockfiles.length === 0) return merged;
    const conflicts = merged.conflicts.filter((path) => !isLockfile(path));
    const files = await repository.replacePaths(merged.tree, head, lockfiles);
    if (conflicts.length > 0) return { tree: files, conflicts };
    const worktree = await this.open({ base: head, files });
    await worktree.settleLockfiles();
    return { tree: await worktree.record(), conflicts };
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

/** Lends an empty folder. It is named for `id`, so that what a crash left goes when the work is taken up again. */
async function withEmptyFolder<T>(id: string, use: (dir: string) => Promise<T>): Promise<T> {
  const dir = join(scratchDir(), digest(`folder ${id}`, 16));
  const remove = (): Promise<void> => rm(dir, { recursive: true, force: true });
  await remove();
  try {
    // The least that git takes for a repository. Agents search with git, which must not find one further up.
    for (const name of ['objects', 'refs']) await mkdir(join(dir, '.git', name), { recursive: true, mode: 0o700 });
    await writeFile(join(dir, '.git', 'HEAD'), 'ref: refs/heads/main\n');
    return await use(dir);
  } finally {
    await remove();
  }
}
