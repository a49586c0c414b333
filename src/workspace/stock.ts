// The packages of the next clean room, unpacked while a worker works. No script runs here and no worker comes here, so
// they are what a fresh install would unpack from the same manifest and lockfile.
import { renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isFree } from './copied-files.js';
import { download, wantedBy } from './download.js';
import { isInstalledBy, type Project } from './ecosystems/ecosystem.js';
import { removeTree } from './files.js';
import type { LeaseRequest } from './lease.js';
import { AS_IN_CI, ProjectFolder } from './project-folder.js';
import { Slot } from './slot.js';
import { stampDependencies } from './stamp.js';

/** Links to the checkout's siblings lie in the pool too, and none of those has such a name. */
export const STOCK_SLOT = 'troupe-stock';

interface Lot {
  from: ProjectFolder;
  /** How its files looked once they were unpacked. Undefined if that failed. */
  stamp: Promise<string | undefined>;
}

/** A pool has one at most, which only the process that made it uses, and only once. */
export class Stock {
  private readonly lots = new Map<string, Lot>();
  private held: { wanted: string; drop: AbortController; ended: Promise<unknown> } | undefined;

  /**
   * Unpacks for the commit that `like` began with, and keeps the packages until they are taken or `signal` aborts.
   * What cannot be kept is only downloaded.
   */
  async keep(like: ProjectFolder, { log, signal }: Pick<LeaseRequest, 'log' | 'signal'>): Promise<void> {
    const { repository } = like.options;
    const isStocked = (project: Project): boolean => keyOf(like, project) !== undefined;
    if (!like.dependencies?.projects.some(isStocked)) return download(like, signal);
    const wanted = await wantedBy(repository, like.request.base, (file) => basename(file) === 'package.json');
    while (this.held) {
      if (this.held.wanted === wanted) return;
      this.held.drop.abort();
      await this.held.ended;
    }
    const slot = Slot.take(like.pool, STOCK_SLOT);
    if (!slot) return download(like, signal);
    const drop = new AbortController();
    const request = { ...like.request, log, signal: AbortSignal.any([signal, drop.signal]) };
    const own = new ProjectFolder(slot.newCheckout(repository), slot, request, like.options);
    const hold = async (): Promise<void> => {
      try {
        await this.unpack(own);
        await download(own, request.signal, isStocked);
        await untilAborted(request.signal);
      } finally {
        this.lots.clear();
        own.close();
        await removeTree(slot.dir).finally(() => {
          slot.unlock();
          this.held = undefined;
        });
      }
    };
    const ended = hold();
    this.held = { wanted, drop, ended: ended.catch(() => {}) };
    return ended;
  }

  /** Moves a project's packages into a clean room, if they were unpacked from just what it has. */
  async take(folder: ProjectFolder, project: Project): Promise<boolean> {
    const key = (this.lots.size > 0 && keyOf(folder, project)) || '';
    const lot = this.lots.get(key);
    const packages = project.fresh().inTwo?.folder;
    if (!lot || !packages) return false;
    this.lots.delete(key);
    const { held } = this;
    try {
      const stamp = await Promise.race([lot.stamp, untilAborted(folder.request.signal)]);
      if (!stamp || lot.from.request.signal.aborted || !isFree(folder.dir, packages)) return false;
      renameSync(join(lot.from.dir, packages), join(folder.dir, packages));
      if (stamp === (await stampDependencies(folder.dir, [packages]))) return true;
      await removeTree(join(folder.dir, packages));
      return false;
    } catch {
      // A fresh install begins by emptying that folder.
      return false;
    } finally {
      if (this.lots.size === 0) held?.drop.abort();
    }
  }

  private async unpack(own: ProjectFolder): Promise<void> {
    let last: Promise<unknown> = Promise.resolve();
    for (const project of (await own.fillUninstalled(own.request.base)).projects) {
      const key = keyOf(own, project);
      const { inTwo } = project.fresh();
      if (!key || !inTwo) continue;
      const stamp = last
        .then(() => own.run(inTwo.first, project.path, AS_IN_CI))
        .then(() => stampDependencies(own.dir, [inTwo.folder]))
        // The clean room meets the same failure, and says it.
        .catch(() => undefined);
      this.lots.set(key, { from: own, stamp });
      last = stamp;
    }
    await last;
  }
}

function keyOf({ supervisor, request }: ProjectFolder, project: Project): string | undefined {
  const inputs = isInstalledBy(request.settings.setup, project) ? undefined : project.fresh().inTwo?.inputs;
  return inputs && `${project.path} ${inputs} ${supervisor.isSandboxed === true}`;
}

function untilAborted(signal: AbortSignal): Promise<undefined> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve(undefined);
    else signal.addEventListener('abort', () => resolve(undefined), { once: true });
  });
}
