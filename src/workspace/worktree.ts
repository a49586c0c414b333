import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Access } from '../common/access.js';
import { codeOf, messageOf, TroupeError } from '../common/errors.js';
import { Serial } from '../common/serial.js';
import type { Environment } from '../system/process.js';
import { Built } from './built.js';
import { CleanRoom } from './clean-room.js';
import { conditionsOf } from './conditions.js';
import { readSeal } from './dependencies.js';
import { download } from './download.js';
import { entryAt, removeTree } from './files.js';
import type { AheadWishes, Installed, LeaseRequest, Prepared, Worktree } from './lease.js';
import { isLockfile } from './lockfiles.js';
import { AS_IN_CI, type FolderOptions, ProjectFolder } from './project-folder.js';
import type { Slot } from './slot.js';
import type { Spares } from './spares.js';
import type { Stock } from './stock.js';

interface WorktreeOptions extends FolderOptions {
  /** Git settings for a clean room. */
  config: readonly string[];
  spares: Spares;
  stock: Stock;
}

/** A slot's folder from its lease to its release: first a worker's, then that of the checks. */
export class LeasedWorktree implements Worktree {
  readonly dir: string;
  private readonly folder: ProjectFolder;
  private readonly cleanRoom: CleanRoom | undefined;
  /** The commit that was installed, while nothing has run on it, and the one that checks run on. */
  private installed: string | undefined;
  private built: Built | undefined;
  private temporary: string | undefined;
  private isUnsaved = false;
  /** Set once it has been filled with no failure. A project with nothing to install has no `origin`. */
  private beganWith: { origin: string | undefined } | undefined;
  private readonly released = new AbortController();
  private readonly recording = new Serial();
  private downloading: Promise<unknown> | undefined;

  constructor(
    private readonly slot: Slot,
    private readonly request: LeaseRequest,
    private readonly options: WorktreeOptions,
  ) {
    const { repository, config, stock } = options;
    const checkout = request.cleanSince ? slot.newCheckout(repository, config) : slot.checkout(repository);
    this.folder = new ProjectFolder(checkout, slot, request, options);
    this.cleanRoom = request.cleanSince ? new CleanRoom(this.folder, request.cleanSince, stock) : undefined;
    this.dir = checkout.dir;
  }

  get env(): Environment {
    return this.folder.env;
  }

  get access(): Access {
    return this.folder.access;
  }

  get mayBeStale(): boolean {
    const hasScripts = this.folder.dependencies?.projects.some((each) => each.scripts.length > 0 || each.buildsInPlace);
    return !this.cleanRoom && Boolean(hasScripts || this.request.settings.setup);
  }

  async prepareWork(): Promise<void> {
    const { folder } = this;
    const { base, files = base, saveAs, filesOnly, forAgent, forChecks, signal } = this.request;
    this.slot.occupy({});
    if (this.cleanRoom) return;
    if (forChecks) {
      await this.install(base);
      this.noteBeginning();
      return;
    }
    const failure = await (filesOnly ? folder.fillWithFiles(base, files) : folder.fill(base, files));
    // The files of a failed attempt or a conflict may be what breaks the install, and a worker is here to mend them.
    if (failure && (files === base || signal.aborted)) throw failure;
    if (!failure && !filesOnly) this.noteBeginning();
    if (forAgent) await folder.lendAgentFiles(base, files);
    if (saveAs) this.slot.occupy({ unsaved: { ref: saveAs, base, unrecorded: folder.unrecorded } });
    if (!filesOnly) await folder.lendCache('worker');
  }

  async record(): Promise<string> {
    this.assertHeld();
    return this.recording.run(() => this.folder.record());
  }

  async save<T>(store: (tree: string) => Promise<T>): Promise<T> {
    try {
      return await store(await this.record());
    } catch (error) {
      if (codeOf(error) === 'worktree-gone') throw error;
      this.isUnsaved = true;
      const advice = `They stay in ${this.dir}. Once that is mended, the task goes on from them`;
      const message = `The worker's files could not be saved: ${messageOf(error)}\n${advice}.`;
      throw new TroupeError('salvage-failed', message, { cause: error });
    }
  }

  async install(commit: string): Promise<Installed> {
    this.assertHeld();
    await this.recording.idle();
    this.installed = undefined;
    this.built = undefined;
    this.folder.isForChecks = true;
    const installed = await this.explained(async () => {
      this.slot.occupy({});
      await this.folder.cache.takeBack();
      if (this.cleanRoom) return this.cleanRoom.install(commit);
      const failure = await this.folder.fill(commit, commit);
      if (failure) throw failure;
      return { commands: [], instead: [] };
    });
    this.installed = commit;
    return installed;
  }

  async prepareChecks(commit: string): Promise<Prepared> {
    this.assertHeld();
    return this.explained(async () => {
      const { folder } = this;
      await folder.cache.takeBack();
      if (this.built?.commit !== commit || !(await this.built.restore())) {
        if (this.installed !== commit) await this.install(commit);
        this.installed = undefined;
        this.built = await Built.make(folder, commit, this.slot.buildDir);
      }
      await folder.lendCache('check');
      if (this.temporary) await removeTree(this.temporary);
      this.temporary = await mkdtemp(join(tmpdir(), 'check-'));
      return {
        tree: this.built.tree,
        given: this.built.given,
        env: { ...AS_IN_CI, TMPDIR: this.temporary },
        access: folder.access,
        recordTracked: () => folder.recordTracked(),
      };
    });
  }

  downloadAhead(): void {
    this.downloading ??= download(this.folder, this.released.signal).catch(() => {});
  }

  async workAhead({ spares: count, cleanRoom, log, signal }: AheadWishes): Promise<void> {
    const { folder, options, beganWith } = this;
    if (!beganWith) return;
    const { base, files, settings, supervisor } = this.request;
    const fill = async (slot: Slot): Promise<void> => {
      const spare = new LeasedWorktree(slot, { base, files, settings, supervisor, log, signal }, options);
      await spare.prepareWork().finally(() => spare.release());
    };
    // Whoever needs one of these will meet the same failure, and say it.
    await Promise.allSettled([
      options.spares.provide(folder.pool, { ...beganWith, count, signal, fill }),
      cleanRoom && options.stock.keep(folder, { log, signal }),
    ]);
  }

  async conditions(commit: string): Promise<string> {
    if (this.installed !== commit) await this.install(commit);
    return conditionsOf(this.folder, commit);
  }

  async settleLockfiles(): Promise<void> {
    const { folder } = this;
    const { repository } = folder.options;
    const before = await this.record();
    await folder.dependencies?.settleLockfiles();
    const after = await this.record();
    const changed = (await repository.changes(before, after)).map((change) => change.path);
    if (changed.every(isLockfile)) return;
    await folder.moveTo(await repository.replacePaths(before, after, changed.filter(isLockfile)), folder.unrecorded);
  }

  async release(): Promise<void> {
    if (this.released.signal.aborted) return;
    this.released.abort();
    await Promise.all([this.recording.idle(), this.downloading]);
    try {
      this.folder.close();
      await this.folder.cache.takeBack().catch(() => {});
      // What cannot be removed now goes with the next lease, or with the system's other temporary files.
      await Promise.allSettled([this.temporary && removeTree(this.temporary), this.cleanRoom && this.slot.sweep()]);
      // A repository that has moved could save nothing, and does so from its new place.
      if (!this.isUnsaved && entryAt(this.folder.checkout.gitDir)) this.slot.vacate();
    } finally {
      this.slot.unlock();
    }
  }

  private noteBeginning(): void {
    this.beganWith = { origin: readSeal(this.slot.sealFile)?.madeFor };
  }

  private explained<T>(prepare: () => Promise<T>): Promise<T> {
    return prepare().catch((error: unknown) => {
      if (error instanceof TroupeError || this.request.signal.aborted) throw error;
      throw new TroupeError('no-worktree', `The worktree could not be made ready for checks: ${messageOf(error)}`);
    });
  }

  private assertHeld(): void {
    if (this.released.signal.aborted) throw new Error(`The worktree ${this.dir} was used after its release.`);
  }
}
