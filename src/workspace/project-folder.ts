import { closeSync, fstatSync, mkdirSync, openSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { type Access, withDenials } from '../common/access.js';
import { TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import { stoppingAtFailure } from '../system/child.js';
import type { Environment, ProcessResult, Supervisor } from '../system/process.js';
import { copyAgentFiles } from './agent-files.js';
import { BuildCache } from './build-cache.js';
import type { Checkout } from './checkout.js';
import { copyFiles } from './copied-files.js';
import { Dependencies, readSeal } from './dependencies.js';
import { type BuildFolder, type Command, isIn, type Site, shownCommand } from './ecosystems/ecosystem.js';
import { entryAt, removeTree } from './files.js';
import { WITHOUT_INHERITED_GIT } from './git.js';
import { CommandFailure, type Given, type LeaseRequest } from './lease.js';
import { checkoutsOf } from './locate.js';
import { isLockfile } from './lockfiles.js';
import { type Inheritance, makePrivateGit } from './private-git.js';
import { findSiblings, isOutside, linkSiblings } from './siblings.js';
import type { Slot } from './slot.js';
import { moveWithSubmodules, recordWithSubmodules } from './submodules.js';
import { isWithin, parentsOf } from './trees.js';
import type { Repository } from './workspace.js';

export const AS_IN_CI = { CI: 'true' };

const COMMAND_TIMEOUT_MS = 30 * 60_000;

export interface FolderOptions {
  repository: Repository;
  supervisor: Supervisor;
  env: Environment;
  inheritance: Inheritance;
}

/** A checkout with what the project declares beside its files: dependencies, copied files and siblings. */
export class ProjectFolder {
  readonly dir: string;
  readonly cache: BuildCache;
  dependencies: Dependencies | undefined;
  given: Given = {};
  /** Dependencies and copied files. */
  unrecorded: string[] = [];
  isForChecks = false;
  /** A digest of all that its dependencies are made from. */
  origin: string | undefined;
  /** Those that the user's own manifests name. A worker's could name any folder near the checkout. */
  private usersSiblings: string[] = [];
  /** While it is open, no other folder can take this one's inode. */
  private held: number | undefined;

  constructor(
    readonly checkout: Checkout,
    private readonly slot: Slot,
    readonly request: LeaseRequest,
    readonly options: FolderOptions,
  ) {
    this.dir = checkout.dir;
    this.cache = new BuildCache(`${this.dir}.compiled`);
  }

  get pool(): string {
    return dirname(this.slot.dir);
  }

  get env(): Environment {
    // Without the ceiling, git in a worktree that lost its `.git` would find a repository further up.
    const git = { ...WITHOUT_INHERITED_GIT, GIT_CEILING_DIRECTORIES: this.slot.dir };
    return { ...git, PWD: undefined, ...this.dependencies?.env() };
  }

  get supervisor(): Supervisor {
    return this.request.supervisor ?? this.options.supervisor;
  }

  /** What a command here needs in a sandbox. */
  get access(): Access {
    if (!this.supervisor.isSandboxed) return {};
    const { buildDir } = this.slot;
    const hasBuildDir = Object.values(this.env).some((value) => value?.startsWith(buildDir));
    if (hasBuildDir) mkdirSync(buildDir, { recursive: true });
    const siblings = this.usersSiblings.map((path) => join(this.dir, path));
    return { read: [...this.checkout.borrowed, ...siblings], write: [this.dir, ...(hasBuildDir ? [buildDir] : [])] };
  }

  /** Runs no command: the dependencies are an earlier lease's if they still fit, or else a copy of the user's. */
  async fillWithFiles(head: string, treeish: string): Promise<undefined> {
    const { site, dependencies, origin, kept } = await this.beginWithKept(treeish);
    linkSiblings(site, findSiblings(site));
    const { folders } = dependencies;
    if (!kept && (await dependencies.copy())) await dependencies.seal(this.slot.sealFile, origin, folders);
    await this.handOver(head, treeish, kept ?? folders);
  }

  /** Keeps the dependencies that still fit. Resolves with the failure of an install, after which the files are in place. */
  async fill(head: string, treeish: string): Promise<TroupeError | undefined> {
    const {
      settings: { setup },
      noInstall,
    } = this.request;
    const { site, dependencies, origin, kept } = await this.beginWithKept(treeish);
    const { folders } = dependencies;
    const copied = await this.furnish(site, head, treeish, kept ?? folders);
    if (kept && setup) this.given.setup = kept.filter((path) => !folders.includes(path));
    if (kept || (!setup && folders.length === 0)) return undefined;

    if (noInstall) {
      if (setup || !(await dependencies.copy())) throw new Error('It needs an install, which waits for approval.');
      await dependencies.seal(this.slot.sealFile, origin, folders);
      return undefined;
    }

    const failure = await dependencies.make().then(() => undefined, onlyTroupeError);
    const keepsMore = setup || dependencies.projects.some(({ buildsInPlace }) => buildsInPlace);
    const made = keepsMore ? await this.madeBeside([...folders, ...copied]) : [];
    if (setup) this.given.setup = made;
    // A lockfile that an install wrote would be taken for the project's own.
    const paths = [...folders, ...made.filter((path) => setup || !isLockfile(path))];
    // An install may have changed tracked files, or built something from them that would go stale.
    await this.moveTo(treeish, [...paths, ...copied]);
    await this.handOver(head, treeish, [...paths, ...copied]);
    if (!failure) await dependencies.seal(this.slot.sealFile, origin, paths);
    return failure;
  }

  /** They last until the folder is next filled. */
  async lendAgentFiles(head: string, treeish: string): Promise<void> {
    const { signal, supervisor } = this.request;
    const lent = await copyAgentFiles(this.options.repository.root, this.dir, signal, supervisor?.isSandboxed);
    if (lent.length > 0) await this.handOver(head, treeish, [...this.unrecorded, ...lent]);
  }

  /** As a clone would be before its install. */
  async fillUninstalled(commit: string): Promise<Dependencies> {
    const [site, dependencies] = await this.begin(commit, []);
    await this.furnish(site, commit, commit, dependencies.folders);
    return dependencies;
  }

  /** Puts the files back as they were at `tree`, and removes all else, also beside the folder, but the `kept` paths. */
  async reset(head: string, tree: string, kept: readonly string[]): Promise<void> {
    await this.slot.sweep(this.dir, this.slot.buildDir);
    await this.moveTo(tree, kept);
    linkSiblings({ root: this.options.repository.root, dir: this.dir }, this.given.siblings ?? []);
    await this.handOver(head, tree, this.unrecorded);
  }

  /** A build folder that `setup` made is a dependency like any other. */
  lendCache(to: 'worker' | 'check'): Promise<void> {
    const made = this.given.setup ?? [];
    const isFree = ({ dir }: BuildFolder): boolean => !made.some((path) => isIn(path, relative(this.dir, dir)));
    return this.cache.lend(this.dependencies?.buildFolders.filter(isFree) ?? [], to);
  }

  record(): Promise<string> {
    return this.whileThere(() => recordWithSubmodules(this.checkout, this.options.repository.root, this.unrecorded));
  }

  recordTracked(): Promise<string> {
    return this.whileThere(() => this.checkout.recordTracked());
  }

  /** The untracked paths outside the `known` ones. */
  async madeBeside(known: readonly string[]): Promise<string[]> {
    const others = new Set(known);
    const untracked = (await this.checkout.untracked()).filter((path) => !isWithin(path, others));
    // Git also lists a folder that is not ignored itself but holds only ignored files. A worker may add to that one.
    const parents = new Set([...untracked, ...known].flatMap(parentsOf));
    return untracked.filter((path) => !parents.has(path));
  }

  async moveTo(treeish: string, kept: readonly string[]): Promise<string[]> {
    this.request.signal.throwIfAborted();
    const files = await moveWithSubmodules(this.checkout, this.options.repository.root, treeish, kept);
    this.close();
    this.held = openSync(this.dir, 'r');
    return files;
  }

  /** Throws a CommandFailure unless it succeeds. */
  async run(command: string | Command, path: string, more: Environment = {}): Promise<ProcessResult> {
    const { log, signal } = this.request;
    const isOwn = typeof command !== 'string';
    const result = await this.supervisor.run({
      command: isOwn ? command : stoppingAtFailure(command),
      cwd: join(this.dir, path),
      env: { ...this.options.env, ...this.env, ...more },
      access: this.access,
      log,
      signal,
      timeoutMs: COMMAND_TIMEOUT_MS,
    });
    if (result.ended === 'exited' && result.exitCode === 0) return result;
    this.assertThere();
    const how = {
      exited: result.exitCode === null ? 'was ended by a signal' : `failed with exit code ${result.exitCode}`,
      timeout: 'ran out of time',
      aborted: 'was stopped',
      unstartable: 'could not be started',
    };
    const advice = isOwn ? ' If the project installs another way, give that command as `workspace.setup`.' : '';
    const shown = isOwn ? shownCommand(command) : command;
    const where = this.request.cleanSince ? 'a clean room.' : `a worktree.${advice}`;
    const problem = withDenials(`\`${shown}\` ${how[result.ended]} in ${where}`, result.sandbox);
    throw new CommandFailure(problem, shown, result);
  }

  close(): void {
    if (this.held !== undefined) closeSync(this.held);
    this.held = undefined;
  }

  /** A folder that was deleted from under its user would look like a change that deletes every file. */
  private async whileThere(read: () => Promise<string>): Promise<string> {
    this.assertThere();
    return read().finally(() => this.assertThere());
  }

  private assertThere(): void {
    const isSame = this.held !== undefined && entryAt(this.dir)?.ino === fstatSync(this.held).ino;
    if (isSame && entryAt(this.checkout.index)) return;
    const message = `The worktree ${this.dir} was deleted while it was in use, and its files with it. Nothing was taken from it.`;
    throw new TroupeError('worktree-gone', printable(message));
  }

  /** `kept` has the paths of an earlier lease's dependencies, unless they no longer fit and were removed. */
  private async beginWithKept(
    treeish: string,
  ): Promise<{ site: Site; dependencies: Dependencies; origin: string; kept?: string[] }> {
    const seal = readSeal(this.slot.sealFile);
    const [site, dependencies] = await this.begin(treeish, seal?.paths ?? []);
    const origin = await dependencies.origin(this.request.settings.copy);
    this.origin = origin;
    if (seal && (await dependencies.match(seal, origin))) return { site, dependencies, origin, kept: seal.paths };
    if (seal) {
      await removeTree(this.slot.sealFile);
      await this.moveTo(treeish, []);
    }
    return { site, dependencies, origin };
  }

  private async begin(treeish: string, kept: readonly string[]): Promise<[Site, Dependencies]> {
    await this.slot.sweep(this.dir);
    const files = await this.moveTo(treeish, kept);
    const { repository, env } = this.options;
    const { root } = repository;
    // The install of a linked worktree may have come from the main checkout, and point there.
    const moves = checkoutsOf(repository).map((checkout) => [checkout, this.dir] as const);
    const { settings, signal } = this.request;
    const site = { root, dir: this.dir, buildDir: this.slot.buildDir, files, env, moves, signal };
    if (this.supervisor.isSandboxed) this.usersSiblings = findSiblings({ ...site, dir: root }, settings.copy);
    this.dependencies = new Dependencies(site, settings.setup, (command, path) => this.run(command, path));
    return [site, this.dependencies];
  }

  /** Resolves with the copied files. */
  private async furnish(site: Site, head: string, treeish: string, installed: readonly string[]): Promise<string[]> {
    // A copy of what the user compiled would be newer than the sources, and pass for theirs.
    const compiled = this.dependencies?.buildFolders.map(({ dir }) => relative(this.dir, dir)) ?? [];
    const { copy } = this.request.settings;
    const inside = copy.filter((pattern) => !isOutside(pattern));
    const copied = await copyFiles(site, inside, installed, compiled);
    const siblings = findSiblings(site, copy);
    linkSiblings(site, siblings);
    this.given = { ...(copied.length > 0 && { copied }), ...(siblings.length > 0 && { siblings }) };
    await this.handOver(head, treeish, [...installed, ...copied]);
    return copied;
  }

  private async handOver(head: string, treeish: string, unrecorded: string[]): Promise<void> {
    this.unrecorded = unrecorded;
    const { inheritance, repository } = this.options;
    const isChanged = head !== treeish && (await repository.treeOf(head)) !== treeish;
    return makePrivateGit(this.checkout, { head, isChanged, unrecorded, inheritance, isForChecks: this.isForChecks });
  }
}

function onlyTroupeError(error: unknown): TroupeError {
  if (error instanceof TroupeError) return error;
  throw error;
}
