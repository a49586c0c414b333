import { existsSync } from 'node:fs';
import { delimiter, join, relative } from 'node:path';
import { z } from 'zod';
import { TroupeError } from '../common/errors.js';
import { jsonOf } from '../common/json.js';
import type { Environment } from '../system/process.js';
import type { BuildFolder, Command, Project, Site } from './ecosystems/ecosystem.js';
import { ecosystems } from './ecosystems/index.js';
import { bytesAt, digest, removeLinks, replaceFile, textAt } from './files.js';
import { CommandFailure } from './lease.js';
import { isLockfile } from './lockfiles.js';
import { relocatedPath } from './relocate.js';
import { stampDependencies, stampSources } from './stamp.js';
import { isWithin } from './trees.js';

/** Runs a command in a folder of the worktree, and throws a TroupeError unless it succeeds. */
export type Run = (command: string | Command, path: string) => Promise<unknown>;

/** Variables with which a user gives all their projects one folder for what is compiled or remembered. */
const SHARED_FOLDERS = [
  'CARGO_BUILD_BUILD_DIR',
  'CARGO_BUILD_TARGET_DIR',
  'CARGO_TARGET_DIR',
  'GOLANGCI_LINT_CACHE',
  'KBUILD_OUTPUT',
  'MIX_BUILD_PATH',
  'MIX_BUILD_ROOT',
  'MYPY_CACHE_DIR',
  'NX_CACHE_DIRECTORY',
  'PYTHONPYCACHEPREFIX',
  'RUFF_CACHE_DIR',
  'TURBO_CACHE_DIR',
  'ZIG_LOCAL_CACHE_DIR',
];

const sealSchema = z.object({ madeFor: z.string(), paths: z.array(z.string()), stamp: z.string() });
/** What a worktree's dependencies were made for, where they are, and how they looked then. */
export type Seal = z.infer<typeof sealSchema>;

export function readSeal(file: string): Seal | undefined {
  return sealSchema.safeParse(jsonOf(textAt(file) ?? '')).data;
}

/** The dependencies that the files of a worktree ask for. */
export class Dependencies {
  readonly folders: string[];
  readonly buildFolders: BuildFolder[];
  readonly projects: Project[];

  constructor(
    private readonly site: Site,
    private readonly setup: string | undefined,
    private readonly run: Run,
  ) {
    this.projects = ecosystems.flatMap((find) => find(site));
    this.folders = this.projects.flatMap((project) => project.folders);
    this.buildFolders = this.projects.flatMap((project) => project.buildFolders ?? []);
  }

  /** What to add to a command's environment, so that it finds the worktree's tools and code in place of the user's. */
  env(): Environment {
    const { env, moves, buildDir } = this.site;
    let added: Environment = {};
    for (const name of ['PATH', 'NODE_PATH', 'PYTHONPATH']) {
      const dirs = env[name]?.split(delimiter) ?? [];
      const moved = dirs.map((dir) => {
        const own = relocatedPath(dir, moves) ?? dir;
        return name === 'PATH' && this.isToolchain(own) ? dir : own;
      });
      if (moved.some((dir, index) => dir !== dirs[index])) added = { ...added, [name]: moved.join(delimiter) };
    }
    for (const name of SHARED_FOLDERS) if (env[name]) added = { ...added, [name]: join(buildDir, name) };
    for (const project of this.projects.toReversed()) added = { ...added, ...project.env({ ...env, ...added }) };
    return added;
  }

  /** A digest of all that the dependencies are made from. `setup` may read the files that `copy` names. */
  async origin(copy: readonly string[]): Promise<string> {
    const { dir, files } = this.site;
    const lockfiles = this.setup
      ? files.filter(isLockfile).map((file) => bytesAt(join(dir, file))?.toString('latin1'))
      : [];
    const sources = await stampSources(this.projects.flatMap((project) => project.sources));
    return digest([
      this.setup && [this.setup, copy],
      lockfiles,
      sources,
      this.folders,
      this.projects.map((project) => project.demands(dir)),
    ]);
  }

  async match(seal: Seal, origin: string): Promise<boolean> {
    if (seal.madeFor !== origin) return false;
    // What a worker made unreadable has changed too.
    return seal.stamp === (await stampDependencies(this.site.dir, seal.paths).catch(() => undefined));
  }

  async make(): Promise<void> {
    for (const project of this.projects) await this.borrow(project);
    if (this.setup) await this.run(this.setup, '.');
  }

  /** Copies the user's installs, and resolves with whether `make` would have done no more. */
  async copy(): Promise<boolean> {
    let isAll = !this.setup;
    for (const project of this.projects) {
      const isComplete = await this.copyOf(project);
      if (project.scaffold || this.installOf(project, isComplete)) isAll = false;
    }
    return isAll;
  }

  /** Fills empty folders with a copy of the user's install, then installs if that is not what the files ask for. */
  async borrow(project: Project): Promise<void> {
    const isComplete = await this.copyOf(project);
    if (project.scaffold) await this.attempt(project.scaffold, project.path);
    const command = this.setup ? undefined : this.installOf(project, isComplete);
    if (!command) return;
    const isChanged = this.isChanged(project);
    await this.install(command, project).catch((error: unknown) => {
      // Where the user does without an install, a worker may too.
      if (project.needsInstall || isChanged || this.site.signal.aborted) throw error;
    });
  }

  async seal(file: string, madeFor: string, paths: string[]): Promise<void> {
    const seal: Seal = { madeFor, paths, stamp: await stampDependencies(this.site.dir, paths) };
    replaceFile(file, JSON.stringify(seal));
  }

  async settleLockfiles(): Promise<void> {
    const lock = async (): Promise<void> => {
      for (const project of this.projects) if (project.lock) await this.run(project.lock, project.path);
    };
    if (!this.setup) return lock();
    try {
      await this.run(this.setup, '.');
    } catch (error) {
      // A setup such as `npm ci` refuses a lockfile that is out of date.
      if (!(error instanceof TroupeError) || !this.projects.some((project) => project.lock)) throw error;
      await lock();
      await this.run(this.setup, '.');
    }
  }

  private async copyOf(project: Project): Promise<boolean> {
    if (project.sources.length > 0) for (const folder of project.folders) await removeLinks(this.site.dir, folder);
    return project.copy();
  }

  /** What is left to do once the user's install has been copied. */
  private installOf(project: Project, isComplete: boolean): Command | undefined {
    const isChanged = this.isChanged(project);
    return isComplete && !isChanged ? undefined : project.install(isChanged);
  }

  private isChanged(project: Project): boolean {
    return project.demands(this.site.dir) !== project.demands(this.site.root);
  }

  private async install(command: Command, project: Project): Promise<void> {
    try {
      await this.run(command, project.path);
    } catch (error) {
      const [needed, ...tools] = project.installInParts?.() ?? [];
      if (!needed || !(error instanceof CommandFailure) || error.result.ended !== 'exited') throw error;
      // The tools are of use also where the package itself cannot be installed.
      const failure = await this.run(needed, project.path).then(
        () => undefined,
        (cause: unknown) => cause,
      );
      for (const each of tools) await this.attempt(each, project.path);
      if (failure) throw failure;
    }
  }

  /** Programs that lie in the checkout, but are neither its files nor its dependencies, belong to the machine. */
  private isToolchain(dir: string): boolean {
    return !existsSync(dir) && !isWithin(relative(this.site.dir, dir), new Set(this.folders));
  }

  /** Runs a command whose failure is only logged. */
  private async attempt(command: Command, path: string): Promise<void> {
    await this.run(command, path).catch(() => this.site.signal.throwIfAborted());
  }
}
