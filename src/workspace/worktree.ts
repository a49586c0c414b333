import { basename, dirname, join } from 'node:path';
import { messageOf, TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import type { Environment, Supervisor } from '../system/process.js';
import type { Checkout } from './checkout.js';
import { copyFiles } from './copied-files.js';
import { Dependencies, readSeal } from './dependencies.js';
import type { Command, Site } from './ecosystems/ecosystem.js';
import { entryAt, removeTree } from './files.js';
import { WITHOUT_INHERITED_GIT } from './git.js';
import type { LeaseRequest, Worktree } from './lease.js';
import { isLockfile } from './lockfiles.js';
import { type Inheritance, makePrivateGit } from './private-git.js';
import type { Slot } from './slot.js';
import { moveWithSubmodules, recordWithSubmodules } from './submodules.js';
import { isWithin, parentsOf } from './trees.js';
import type { Repository } from './workspace.js';

const COMMAND_TIMEOUT_MS = 30 * 60_000;

interface WorktreeOptions {
  repository: Repository;
  supervisor: Supervisor;
  env: Environment;
  inheritance: Inheritance;
}

export class LeasedWorktree implements Worktree {
  readonly dir: string;
  private readonly checkout: Checkout;
  private dependencies: Dependencies | undefined;
  /** Dependencies and copied files. */
  private unrecorded: string[] = [];
  private isReleased = false;
  private recording: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly slot: Slot,
    private readonly request: LeaseRequest,
    private readonly options: WorktreeOptions,
  ) {
    this.checkout = slot.checkout(options.repository);
    this.dir = this.checkout.dir;
  }

  get env(): Environment {
    // Without the ceiling, git in a worktree that lost its `.git` would find a repository further up.
    const git = { ...WITHOUT_INHERITED_GIT, GIT_CEILING_DIRECTORIES: this.slot.dir };
    return { ...git, PWD: undefined, ...this.dependencies?.env() };
  }

  async prepareWork(): Promise<void> {
    const { base, files = base, saveAs, filesOnly } = this.request;
    this.slot.occupy({});
    const failure = await (filesOnly ? this.prepareFiles(base, files) : this.prepare(base, files));
    // The files of a failed attempt or a conflict may be what breaks the install, and a worker is here to mend them.
    if (failure && (files === base || this.request.signal.aborted)) throw failure;
    if (saveAs) this.slot.occupy({ unsaved: { ref: saveAs, base, unrecorded: this.unrecorded } });
  }

  async record(): Promise<string> {
    this.assertHeld();
    const tree = this.recording.then(() =>
      recordWithSubmodules(this.checkout, this.options.repository.root, this.unrecorded),
    );
    this.recording = tree.catch(() => {});
    return tree;
  }

  async prepareChecks(commit: string): Promise<void> {
    this.assertHeld();
    await this.recording;
    this.slot.occupy({});
    const failure = await this.prepare(commit, commit).catch((error: unknown) => {
      if (error instanceof TroupeError || this.request.signal.aborted) throw error;
      return new TroupeError('no-worktree', `The worktree could not be made ready for checks: ${messageOf(error)}`);
    });
    if (failure) throw failure;
    if (this.request.settings.build) await this.run(this.request.settings.build, '.');
  }

  async settleLockfiles(): Promise<void> {
    const { repository } = this.options;
    const before = await this.record();
    await this.dependencies?.settleLockfiles();
    const after = await this.record();
    const changed = (await repository.changes(before, after)).map((change) => change.path);
    if (changed.every(isLockfile)) return;
    await this.moveTo(await repository.replacePaths(before, after, changed.filter(isLockfile)), this.unrecorded);
  }

  async release(): Promise<void> {
    if (this.isReleased) return;
    this.isReleased = true;
    await this.recording;
    try {
      // A repository that has moved could save nothing, and does so from its new place.
      if (entryAt(this.checkout.gitDir)) this.slot.vacate();
    } finally {
      this.slot.unlock();
    }
  }

  /** An earlier lease's dependencies stay where they are, for a later one. */
  private async prepareFiles(head: string, treeish: string): Promise<undefined> {
    const kept = readSeal(this.slot.sealFile)?.paths ?? [];
    await this.moveTo(treeish, kept);
    await this.handOver(head, treeish, kept);
  }

  /** Resolves with the failure of an install, after which the files are in place all the same. */
  private async prepare(head: string, treeish: string): Promise<TroupeError | undefined> {
    const { settings } = this.request;
    const seal = readSeal(this.slot.sealFile);
    const site = this.site(await this.moveTo(treeish, seal?.paths ?? []));
    const dependencies = new Dependencies(site, settings.setup, (command, path) => this.run(command, path));
    this.dependencies = dependencies;

    const origin = await dependencies.origin();
    const kept = seal && (await dependencies.match(seal, origin)) ? seal.paths : undefined;
    if (seal && !kept) {
      await removeTree(this.slot.sealFile);
      await this.moveTo(treeish, []);
    }
    const copied = await copyFiles(site, settings.copy, kept ?? dependencies.folders);
    await this.handOver(head, treeish, [...(kept ?? dependencies.folders), ...copied]);
    if (kept || (!settings.setup && dependencies.folders.length === 0)) return undefined;

    const failure = await dependencies.make().then(() => undefined, onlyTroupeError);
    const extras = settings.setup ? await this.madeBySetup(dependencies.folders, copied) : [];
    const paths = [...dependencies.folders, ...extras];
    // An install may have changed tracked files, or built something from them that would go stale.
    await this.moveTo(treeish, [...paths, ...copied]);
    await this.handOver(head, treeish, [...paths, ...copied]);
    if (!failure) await dependencies.seal(this.slot.sealFile, origin, paths);
    return failure;
  }

  private handOver(head: string, treeish: string, unrecorded: string[]): Promise<void> {
    this.unrecorded = unrecorded;
    const { inheritance } = this.options;
    return makePrivateGit(this.checkout, { head, isChanged: head !== treeish, unrecorded, inheritance });
  }

  private async madeBySetup(folders: string[], copied: string[]): Promise<string[]> {
    const known = new Set([...folders, ...copied]);
    const untracked = (await this.checkout.untracked()).filter((path) => !isWithin(path, known));
    // Git also lists a folder that is not ignored itself but holds only ignored files. A worker may add to that one.
    const parents = new Set([...untracked, ...folders].flatMap(parentsOf));
    return untracked.filter((path) => !parents.has(path));
  }

  private moveTo(treeish: string, kept: readonly string[]): Promise<string[]> {
    this.request.signal.throwIfAborted();
    return moveWithSubmodules(this.checkout, this.options.repository.root, treeish, kept);
  }

  private site(files: string[]): Site {
    const { root, commonDir } = this.options.repository;
    // The install of a linked worktree may have come from the main checkout, and point there.
    const checkouts = basename(commonDir) === '.git' ? [root, dirname(commonDir)] : [root];
    const moves = checkouts.map((checkout) => [checkout, this.dir] as const);
    return { root, dir: this.dir, files, env: this.options.env, moves, signal: this.request.signal };
  }

  private async run(command: string | Command, path: string): Promise<void> {
    const { log, signal } = this.request;
    const env = { ...this.options.env, ...this.env };
    const result = await this.options.supervisor.run({
      command,
      cwd: join(this.dir, path),
      env,
      log,
      signal,
      timeoutMs: COMMAND_TIMEOUT_MS,
    });
    if (result.ended === 'exited' && result.exitCode === 0) return;
    const how = {
      exited: `failed with exit code ${result.exitCode}`,
      timeout: 'ran out of time',
      aborted: 'was stopped',
      unstartable: 'could not be started',
    };
    const isOwn = typeof command !== 'string';
    const advice = isOwn ? ' If the project installs another way, give that command as `workspace.setup`.' : '';
    const message = `\`${isOwn ? command.join(' ') : command}\` ${how[result.ended]} in a worktree.${advice}\n${result.output}`;
    throw new TroupeError('workspace-command-failed', printable(message).trimEnd());
  }

  private assertHeld(): void {
    if (this.isReleased) throw new Error(`The worktree ${this.dir} was used after its release.`);
  }
}

function onlyTroupeError(error: unknown): TroupeError {
  if (error instanceof TroupeError) return error;
  throw error;
}
