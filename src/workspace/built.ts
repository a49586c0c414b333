import { join } from 'node:path';
import type { Given } from './lease.js';
import { AS_IN_CI, type ProjectFolder } from './project-folder.js';
import { Inventory } from './stamp.js';

/** A folder as it stood when its commit was installed and built, to which it is brought back before each check. */
export class Built {
  private constructor(
    private readonly folder: ProjectFolder,
    readonly commit: string,
    readonly tree: string,
    readonly given: Given,
    private readonly kept: readonly string[],
    private readonly inventory: Inventory,
  ) {}

  /** Runs `build`, if there is one. `buildDir` is where tools may put what they make, outside the folder. */
  static async make(folder: ProjectFolder, commit: string, buildDir: string): Promise<Built> {
    const { settings, cleanSince } = folder.request;
    const given = { ...folder.given };
    if (settings.build) {
      const before = await folder.madeBeside(folder.unrecorded);
      await folder.lendCache('check');
      await folder.run(settings.build, '.', AS_IN_CI);
      await folder.cache.takeBack();
      given.build = await folder.madeBeside([...folder.unrecorded, ...before]);
    }
    // In a clean room, all that the install made stays, as it would in a clone.
    const hasMore = Boolean(settings.build || cleanSince);
    const tree = await (hasMore ? folder.recordTracked() : folder.options.repository.treeOf(commit));
    const kept = hasMore ? await folder.checkout.unindexed() : folder.unrecorded;
    const inventory = await Inventory.take([buildDir, ...kept.map((path) => join(folder.dir, path))]);
    return new Built(folder, commit, tree, given, kept, inventory);
  }

  /** False if the last command changed what was installed or built, which must then be made again. */
  async restore(): Promise<boolean> {
    await this.folder.reset(this.commit, this.tree, this.kept);
    // What a command made unreadable has changed too.
    return this.inventory.restore().catch(() => false);
  }
}
