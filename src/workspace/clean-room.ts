import { join } from 'node:path';
import type { Sandboxed } from '../common/access.js';
import type { Dependencies } from './dependencies.js';
import { type Command, isInstalledBy, type Project, shownCommand } from './ecosystems/ecosystem.js';
import { bytesAt, digest, entryAt } from './files.js';
import { CommandFailure, type Installed } from './lease.js';
import { isLockfile } from './lockfiles.js';
import { AS_IN_CI, type ProjectFolder } from './project-folder.js';
import type { Stock } from './stock.js';

const SETUP = 'setup';
const NO_NETWORK =
  /ENOTFOUND|EAI_AGAIN|ENOTCACHED|ECONN(REFUSED|RESET)|ENETUNREACH|ETIMEDOUT|(?<!prefer-|Try the --)offline|dns error|dial tcp|GOPROXY=off|(failed to|could not|couldn't) (connect|resolve host)|connection refused|network (connectivity|error|is unreachable)/i;

/** What is done for a project in place of a fresh install, because that fails before the work too. */
interface Fallback {
  why: string;
  runsScripts: boolean;
}

interface Fault {
  /** The project, or `setup`. */
  part: string;
  error: CommandFailure;
}

/**
 * Installs a commit as a fresh clone would. An install that fails is tried on the commit before the work: if it passes
 * there, the work broke it. If not, as with no network, the next best thing is done, and said.
 */
export class CleanRoom {
  private readonly fallbacks = new Map<string, Fallback>();
  /** That of the last install that failed. */
  private sandbox: Sandboxed = { denied: [] };
  /** Whether this attempt has packages that were unpacked ahead. */
  private isStocked = false;

  constructor(
    private readonly folder: ProjectFolder,
    private readonly since: string,
    private readonly stock: Stock,
  ) {}

  async install(commit: string): Promise<Installed> {
    const { isSandboxed } = this.folder.supervisor;
    for (let mayRetry = true; ; ) {
      const outcome = await this.attempt(commit);
      if (!('error' in outcome)) return { ...outcome, ...(isSandboxed && { sandbox: this.sandbox }) };
      const { part, error } = outcome;
      this.sandbox = error.result.sandbox ?? this.sandbox;
      const fallback = this.fallbacks.get(part);
      if (fallback?.runsScripts === false) throw error;
      const isOffline = NO_NETWORK.test(error.result.output);
      if (commit === this.since || 'error' in (await this.attempt(this.since, part))) {
        const why = isOffline ? 'there is no network' : 'a fresh install fails before this work too';
        this.fallbacks.set(part, { why: fallback?.why ?? why, runsScripts: !fallback && part !== SETUP });
      } else if (isOffline && mayRetry) mayRetry = false;
      else throw error;
    }
  }

  private async attempt(commit: string, only = SETUP): Promise<Installed | Fault> {
    const { folder } = this;
    const { setup } = folder.request.settings;
    this.isStocked = false;
    const dependencies = await folder.fillUninstalled(commit);
    const lockfiles = (await folder.options.repository.listFiles(commit)).filter(isLockfile);
    const installed: Installed = { commands: [], instead: [] };
    let part = SETUP;
    const fallbackOf = (project: Project): Fallback | undefined =>
      this.fallbacks.get(SETUP) ?? this.fallbacks.get(nameOf(project));
    const install = async (project: Project): Promise<void> => {
      part = nameOf(project);
      const done = await this.installProject(dependencies, project, fallbackOf(project), lockfiles);
      installed.commands.push(...done.commands);
      installed.instead.push(...done.instead);
    };
    const isLeftToSetup = (project: Project): boolean =>
      isInstalledBy(setup, project) &&
      project.folders.length > 0 &&
      project.fresh().commands.length > 0 &&
      !fallbackOf(project);
    const projects = dependencies.projects.filter((project) => only === SETUP || only === nameOf(project));
    const leftToSetup = only === SETUP ? projects.filter(isLeftToSetup) : [];
    try {
      for (const project of projects) if (!leftToSetup.includes(project)) await install(project);
      if (!setup || only !== SETUP) return installed;
      part = SETUP;
      const before = await folder.madeBeside(folder.unrecorded);
      await this.runFrozen(setup, '.', this.fallbacks.has(SETUP) ? [] : lockfiles);
      folder.given.setup = await folder.madeBeside([...folder.unrecorded, ...before]);
      installed.commands.push(setup);
      for (const project of leftToSetup) {
        // It may have installed in another folder only.
        if (!project.folders.some((path) => entryAt(join(folder.dir, path)))) await install(project);
        else
          installed.instead.push(...said(project, project.fresh().lack, '`setup` installed what the manifests allow'));
      }
      return installed;
    } catch (error) {
      if (!(error instanceof CommandFailure) || folder.request.signal.aborted) throw error;
      // Only the install in one piece may fail a commit: it does without an optional package whose script fails.
      return this.isStocked && part !== SETUP ? this.attempt(commit, only) : { part, error };
    }
  }

  private async installProject(
    dependencies: Dependencies,
    project: Project,
    fallback: Fallback | undefined,
    lockfiles: readonly string[],
  ): Promise<Installed> {
    const { path, folders, sources } = project;
    const fresh = project.fresh();
    const why = fallback?.why ?? fresh.lack;
    if (!fallback && fresh.inTwo && (await this.stock.take(this.folder, project))) {
      this.isStocked = true;
      for (const command of fresh.inTwo.rest) await this.runFrozen(command, path, lockfiles);
      return { commands: [fresh.inTwo.first, ...fresh.inTwo.rest].map(shownCommand), instead: [] };
    }
    if (!fallback && fresh.commands.length > 0) {
      for (const command of fresh.commands) await this.runFrozen(command, path, lockfiles);
      const commands = fresh.commands.map(shownCommand);
      return { commands, instead: said(project, why, 'what the manifests allow was installed afresh') };
    }
    if (!why) return { commands: [], instead: [] };
    await dependencies.borrow(project);
    const scripts = fallback?.runsScripts ? project.scripts : [];
    for (const script of scripts) await this.folder.run(script, path, AS_IN_CI);
    const used = sources.length > 0 ? 'a copy of your install was used' : 'it was installed as in any worktree';
    const without = project.scripts.length > scripts.length ? ', without its install scripts' : '';
    const what = folders.length === 0 ? 'the checks used the packages that they found' : used + without;
    return {
      commands: [],
      instead: said(project, why, scripts.length > 0 ? `${what}, and its install scripts were run` : what),
    };
  }

  /** An install that has to change a lockfile is not one from that lockfile. */
  private async runFrozen(command: string | Command, path: string, lockfiles: readonly string[]): Promise<void> {
    const read = (): string[] => lockfiles.map((file) => digest(`${bytesAt(join(this.folder.dir, file))}`));
    const before = read();
    const result = await this.folder.run(command, path, AS_IN_CI);
    const changed = read().findIndex((content, index) => content !== before[index]);
    if (changed < 0) return;
    const shown = typeof command === 'string' ? command : shownCommand(command);
    const problem = `\`${shown}\` had to change ${lockfiles[changed]}, which does not agree with its manifest.`;
    throw new CommandFailure(problem, shown, result);
  }
}

function nameOf({ program, path }: Project): string {
  return `${program} in ${path}`;
}

function said({ program, path }: Project, why: string | undefined, what: string): string[] {
  return why ? [`For ${program}${path === '.' ? '' : ` in ${path}`}, ${why}: ${what}.`] : [];
}
