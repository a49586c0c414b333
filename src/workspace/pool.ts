import { messageOf, TroupeError } from '../common/errors.js';
import type { Environment, Supervisor } from '../system/process.js';
import { namesIn, removeTree, sizeOf } from './files.js';
import type { LeaseRequest, Worktree, Worktrees } from './lease.js';
import { abandonedPools, isPool, openPool, poolsDir } from './pool-folder.js';
import { type Inheritance, lineEndingsOfClone, readInheritance } from './private-git.js';
import { Slot } from './slot.js';
import { filledSlots, Spares, slotsBut } from './spares.js';
import { STOCK_SLOT, Stock } from './stock.js';
import type { Repository } from './workspace.js';
import { LeasedWorktree } from './worktree.js';

export interface PoolOptions {
  repository: Repository;
  supervisor: Supervisor;
  /** `troupe/` in the git directory. */
  stateDir: string;
  /** The environment of installs, `setup` and `build`. */
  env: Environment;
}

export function createWorktrees(options: PoolOptions): Worktrees {
  return new Pool(options);
}

class Pool implements Worktrees {
  private folder: string | undefined;
  /** One reading serves all the leases that are asked for at once. */
  private inheritance: Promise<Inheritance> | undefined;
  private readonly ahead = { spares: new Spares(), stock: new Stock() };

  constructor(private readonly options: PoolOptions) {}

  async lease(request: LeaseRequest): Promise<Worktree> {
    let worktree: LeasedWorktree | undefined;
    try {
      request.signal.throwIfAborted();
      this.inheritance ??= readInheritance(this.options.repository.commonDir).finally(() => {
        this.inheritance = undefined;
      });
      const inheritance = await this.inheritance;
      const config = request.cleanSince ? await lineEndingsOfClone(this.options.repository.commonDir) : [];
      const options = { ...this.options, ...this.ahead, inheritance, config };
      worktree = new LeasedWorktree(await this.freeSlot(request), request, options);
      await worktree.prepareWork();
      return worktree;
    } catch (error) {
      await worktree?.release();
      if (error instanceof TroupeError || request.signal.aborted) throw error;
      const advice = `Make room in ${poolsDir()}, or set TROUPE_CACHE_DIR to another folder.`;
      throw new TroupeError('no-worktree', `No worktree could be made: ${messageOf(error)}\n${advice}`, {
        cause: error,
      });
    }
  }

  async salvage(only?: string): Promise<string[]> {
    // Where there are no pools, nothing needs to be made to learn that.
    if (namesIn(poolsDir()).length === 0) return [];
    const saved: (string | undefined)[] = [];
    const failures: unknown[] = [];
    await forEachFree(await this.open(), async (slot) => {
      try {
        if (!only || slot.tenancy()?.unsaved?.ref === only) saved.push(await this.evict(slot));
      } catch (error) {
        failures.push(error);
      }
    });
    if (failures.length > 0) throw failures[0];
    return saved.filter((ref) => ref !== undefined);
  }

  async clean(): ReturnType<Worktrees['clean']> {
    const result = { removed: 0, freedBytes: 0, saved: await this.salvage() };
    const remove = async (slot: Slot): Promise<void> => {
      // Its repository may only have moved, and can then still save this.
      if (slot.tenancy()?.unsaved) return;
      result.freedBytes += await sizeOf(slot.dir);
      await removeTree(slot.dir);
      result.removed += 1;
    };
    const empty = (pool: string): Promise<void> =>
      forEachFree(pool, remove, namesIn(pool).includes(STOCK_SLOT) ? [STOCK_SLOT] : []);
    if (this.folder) await empty(this.folder);
    for (const pool of abandonedPools()) {
      await empty(pool);
      if (Slot.numbersIn(pool).length === 0) await removeTree(pool);
    }
    return result;
  }

  private async open(): Promise<string> {
    if (!this.folder || !isPool(this.folder))
      this.folder = await openPool(this.options.repository.root, this.options.stateDir);
    return this.folder;
  }

  /** One that has a worktree comes first. A clean room has no use for that, and leaves those to others. */
  private async freeSlot({ cleanSince, filesOnly, noInstall, signal }: LeaseRequest): Promise<Slot> {
    const pool = await this.open();
    const takeFilled = (): Promise<Slot | undefined> => this.firstFree(pool, filledSlots(pool));
    let slot = cleanSince ? undefined : await takeFilled();
    if (!cleanSince && !filesOnly && !noInstall) slot ??= await this.ahead.spares.waitFor(takeFilled, signal);
    while (!slot) slot = await this.firstFree(pool, slotsBut(filledSlots(pool)));
    return slot;
  }

  private async firstFree(pool: string, numbers: Iterable<number>): Promise<Slot | undefined> {
    for (const number of numbers) {
      const slot = Slot.take(pool, number);
      if (!slot) continue;
      try {
        await this.evict(slot);
        return slot;
      } catch {
        // Its files stay for `salvage`, which reports why they cannot be saved. Other work need not wait for that.
        slot.unlock();
        if (!Slot.numbersIn(pool).includes(number)) throw new Error(`${slot.dir} cannot be used`);
      }
    }
    return undefined;
  }

  /** Clears away a lease whose process died, or whose files could not be saved. Resolves with the ref under which its work was saved, if any. */
  private async evict(slot: Slot): Promise<string | undefined> {
    if (!slot.tenancy()) return undefined;
    try {
      // Its worker may still be writing.
      await this.options.supervisor.reapOrphans();
      const ref = await slot.salvage(this.options.repository);
      slot.vacate();
      return ref;
    } catch (error) {
      const message = `The unsaved work in ${slot.dir} could not be saved: ${messageOf(error)}\nMend that and try again, or take what you need from that folder and delete it.`;
      throw new TroupeError('salvage-failed', message, { cause: error });
    }
  }
}

async function forEachFree(pool: string, visit: (slot: Slot) => Promise<void>, more: string[] = []): Promise<void> {
  for (const name of [...Slot.numbersIn(pool), ...more]) {
    const slot = Slot.take(pool, name);
    if (slot) await visit(slot).finally(slot.unlock);
  }
}
