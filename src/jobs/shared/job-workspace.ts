import { z } from 'zod';
import type { Job } from '../../actors/job.js';
import { codeOf } from '../../common/errors.js';
import { mannerOf } from '../../contract/check-kinds.js';
import type { Check, Output, Settings } from '../../contract/model.js';
import { runChecks } from '../../evidence/checks.js';
import { commandEvidence } from '../../evidence/command.js';
import type { Evidence } from '../../evidence/evidence.js';
import type { Baseline, Change, Checkout, Subject } from '../../evidence/subject.js';
import type { CheckUnderWay } from '../../machines/events.js';
import type { Plan } from '../../machines/plan.js';
import type { Standards } from '../../machines/step.js';
import { logFile } from '../../store/home.js';
import { nameOfLog } from '../../store/log-pages.js';
import type { Environment } from '../../system/process.js';
import { withKeys } from '../../system/redact.js';
import { CommandFailure, type LeaseRequest, type Worktree } from '../../workspace/lease.js';
import { isLockfile } from '../../workspace/lockfiles.js';
import type { Combined } from '../../workspace/workspace.js';
import { announcing, type Showing, unshown } from './check-progress.js';
import { withEmptyFolder } from './empty-folder.js';
import { type JobTurns, jobTurns } from './job-turns.js';
import type { Runtime } from './runtime.js';
import type { WorkerFacts } from './worker-setup.js';

const baselineSchema = z.object({ baseline: z.record(z.string(), z.array(z.string())) });

/** For the project's checks, which have no task to take a time limit from. */
export const PROJECT_TIMEOUT_MS = 30 * 60_000;

const JUDGED: Record<string, CheckUnderWay['on']> = { prepare: 'base', integrate: 'head' };

export interface CheckOptions {
  outputs?: readonly Output[];
  timeoutMs: number;
  base?: string;
  change?: Change;
  retryOnce?: boolean;
  baseline?: Baseline;
}

/** One job's worktree, taken from the pool only if the job turns out to need it, and the checks that run in it. */
export class JobWorkspace {
  /** Where the latest worktree is, or was. */
  lastDir = '';
  readonly turns: JobTurns;
  /** False before approval. A check that needs an install or `setup` then throws. */
  mayInstall = true;
  /** The one that it holds, if any. */
  worktree: Worktree | undefined;
  private alsoCopied: readonly string[] = [];
  private cleanSince: string | undefined;
  /** Whether a check has changed a tracked file. */
  private wasEdited = false;
  private readonly installs = new Map<string, Evidence[]>();
  private readonly passed = new Map<string, Evidence>();

  constructor(
    private readonly runtime: Runtime,
    private readonly settings: Settings,
    readonly log: string,
    private readonly signal: AbortSignal,
    private readonly showing: Showing,
  ) {
    this.turns = jobTurns(runtime.session.home.stateDir, showing, signal);
  }

  /** Lends one for as long as `use` takes. */
  static async lend<T>(
    runtime: Runtime,
    settings: Settings,
    log: string,
    signal: AbortSignal,
    use: (workspace: JobWorkspace) => Promise<T>,
    showing = unshown,
  ): Promise<T> {
    await runtime.withholdTokens();
    const workspace = new JobWorkspace(runtime, settings, log, signal, showing);
    try {
      return await (runtime.session.sharedFiles?.logs.sending(log, () => use(workspace)) ?? use(workspace));
    } finally {
      await workspace.close();
    }
  }

  /** Lends one for a job on a whole plan, whose log is named for the two. */
  static lendFor<T>(
    runtime: Runtime,
    plan: Plan,
    { name, type, signal, resumed }: Job<unknown>,
    use: (workspace: JobWorkspace) => Promise<T>,
  ): Promise<T> {
    const log = logFile(runtime.session.home, plan.run, `${plan.id}-${name}`);
    const about = { run: plan.run, job: `${plan.id}-${name}`, on: JUDGED[type] ?? 'merge', resumed };
    return JobWorkspace.lend(runtime, plan.settings, log, signal, use, announcing(runtime.session, about));
  }

  get env(): Environment {
    // Every command inherits every agent's key.
    const keys = Object.values(this.settings.agents).map(({ apiKeyEnv }) => apiKeyEnv);
    return withKeys({ ...this.runtime.env, ...this.worktree?.env }, keys);
  }

  /** What a worker is given with its folder. */
  get forWorker(): Pick<WorkerFacts, 'env' | 'access' | 'log'> {
    return { env: this.env, access: this.worktree?.access ?? {}, log: this.log };
  }

  /** For an agent, unless it is told otherwise. */
  async open(files: Omit<LeaseRequest, 'settings' | 'log' | 'signal'>): Promise<Worktree> {
    await this.close();
    const { log, signal } = this;
    const { workspace } = this.settings;
    const settings = { ...workspace, copy: [...workspace.copy, ...this.alsoCopied] };
    const supervisor = await this.runtime.sandboxes.forChecks(this.settings);
    const request = { forAgent: true, noInstall: !this.mayInstall, ...files, settings, supervisor, log, signal };
    this.worktree = await (await this.runtime.worktrees()).lease(request);
    this.lastDir = this.worktree.dir;
    return this.worktree;
  }

  /** For as long as `use` takes, worktrees also have these paths of the user's. */
  async withCopies<T>(paths: readonly string[], use: () => Promise<T>): Promise<T> {
    await this.close();
    this.alsoCopied = paths;
    try {
      return await use();
    } finally {
      this.alsoCopied = [];
      await this.close();
    }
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
    const worktree = await this.open({ base: head, files, forAgent: false });
    await worktree.settleLockfiles();
    return { tree: await worktree.record(), conflicts };
  }

  /** From now on checks run in a clean room, or with no `since` in a worktree again. */
  async useCleanRoom(since: string | undefined): Promise<void> {
    if (since === this.cleanSince) return;
    await this.close();
    this.cleanSince = since;
    this.passed.clear();
    this.installs.clear();
  }

  /** Installs a commit in the clean room. No item where there is nothing to install, or no clean room. */
  async install(commit: string): Promise<Evidence[]> {
    if (!this.cleanSince) return [];
    const tree = await (await this.runtime.repository()).treeOf(commit);
    const evidence =
      this.installs.get(tree) ??
      (await this.withFailure(commit, async () => {
        const installed = await this.despiteLoss(() => this.preparing(commit, (worktree) => worktree.install(commit)));
        const isSaid = installed.commands.length + installed.instead.length > 0;
        return isSaid ? [{ kind: 'install', ...installed, tree, passed: true }] : [];
      }));
    this.installs.set(tree, evidence);
    return evidence;
  }

  /** Installs a commit, and gives a digest of what a check meets beside its files. Undefined in a clean room. */
  async conditionsOf(commit: string): Promise<string | undefined> {
    return this.cleanSince ? undefined : this.preparing(commit, (worktree) => worktree.conditions(commit));
  }

  async check(commit: string, checks: readonly Check[], options: CheckOptions): Promise<Evidence[]> {
    const { change } = options;
    const run = async (): Promise<{ evidence: Evidence[] }> => ({
      evidence: await this.withFailure(commit, () => this.runUnknown(commit, checks, options)),
    });
    return (await (change && !change.isOnce ? this.confirm(change.since, run) : run())).evidence;
  }

  async checkProject(
    commit: string,
    checks: readonly Check[],
    { baseline: blob }: Standards,
    change?: Change,
  ): Promise<Evidence[]> {
    if (checks.length === 0) return [];
    const baseline = blob ? (await this.runtime.session.bus.blobs.get(blob, baselineSchema)).baseline : undefined;
    return this.check(commit, checks, { timeoutMs: PROJECT_TIMEOUT_MS, retryOnce: true, baseline, change });
  }

  /** A worktree's install may hold what a script made from other files. There a failure counts only if a clean room has it too. */
  async confirm<T extends { evidence: Evidence[] }>(since: string, run: () => Promise<T>): Promise<T> {
    const isDoubted = (item: Evidence): boolean =>
      item.kind === 'command' && !item.passed && !item.rewrote && item.exitCode !== null;
    try {
      const result = await this.despiteLoss(run);
      if (!this.worktree?.mayBeStale || !result.evidence.some(isDoubted)) return result;
    } catch (error) {
      if (!this.worktree?.mayBeStale || !(error instanceof CommandFailure) || this.signal.aborted) throw error;
    }
    await this.useCleanRoom(since);
    return this.despiteLoss(run);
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
      logName: log ? nameOfLog(runtime.session.home, log) : undefined,
      signal,
      supervisor: await runtime.sandboxes.forChecks(this.settings),
      checkout: (wanted) => this.checkout(wanted),
      inTurn: this.turns.asCheck,
    };
  }

  /** A command that has passed here on the very same tree, and left it alone, is not run again. */
  private async runUnknown(commit: string, checks: readonly Check[], options: CheckOptions): Promise<Evidence[]> {
    const subject = await this.subject(commit, options);
    const keyOf = (command: string): string => `${subject.tree} ${command}`;
    const known = (check: Check): Evidence | undefined =>
      check.kind === 'test_passes' ? this.passed.get(keyOf(check.command)) : undefined;
    const reused = checks.flatMap((check) => known(check) ?? []);
    this.wasEdited = false;
    const fresh = await runChecks(
      checks.filter((check) => !known(check)).map((check) => this.asInProject(check)),
      subject,
    );
    for (const item of this.wasEdited ? [] : fresh)
      if (item.kind === 'command' && item.passed && item.exitCode === 0 && !item.on)
        this.passed.set(keyOf(item.command), item);
    return [...fresh, ...reused];
  }

  /** A task that repeats one of the project's commands need not repeat how that is run. */
  private asInProject(check: Check): Check {
    if (!('command' in check)) return check;
    const same = this.settings.checks.find((other) => 'command' in other && other.command === check.command);
    return { ...mannerOf(same), ...check };
  }

  /** In a clean room an install or a build is one of the checks. */
  private async withFailure(commit: string, run: () => Promise<Evidence[]>): Promise<Evidence[]> {
    try {
      return await run();
    } catch (error) {
      if (!this.cleanSince || !(error instanceof CommandFailure) || this.signal.aborted) throw error;
      const tree = await (await this.runtime.repository()).treeOf(commit);
      return [commandEvidence(error.command, { ...error.result, clean: true }, tree, error.problem)];
    }
  }

  /** A worktree that is deleted under a check is no verdict on the commit. */
  private async despiteLoss<T>(run: () => Promise<T>): Promise<T> {
    try {
      return await run();
    } catch (error) {
      if (codeOf(error) !== 'worktree-gone') throw error;
      await this.close();
      return run();
    }
  }

  private preparing<T>(commit: string, prepare: (worktree: Worktree) => Promise<T>): Promise<T> {
    const request = { base: commit, cleanSince: this.cleanSince, forAgent: false, forChecks: true };
    return this.showing({ stage: 'preparing' }, async () => prepare(this.worktree ?? (await this.open(request))));
  }

  private async checkout(commit: string): Promise<Checkout> {
    const { dir, prepared } = await this.preparing(commit, async (worktree) => ({
      dir: worktree.dir,
      prepared: await worktree.prepareChecks(commit),
    }));
    const recordTracked = async (): Promise<string> => {
      const tree = await prepared.recordTracked();
      this.wasEdited ||= tree !== prepared.tree;
      return tree;
    };
    const env = { ...this.env, ...prepared.env };
    return { ...prepared, dir, isClean: this.cleanSince !== undefined, env, recordTracked };
  }

  private async close(): Promise<void> {
    await this.worktree?.release();
    this.worktree = undefined;
  }
}
