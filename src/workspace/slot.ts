import { randomBytes } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { TroupeError } from '../common/errors.js';
import { jsonOf } from '../common/json.js';
import { tryLock } from '../system/lock.js';
import { Checkout } from './checkout.js';
import { entryAt, namesIn, removeTree, replaceFile, textAt } from './files.js';
import { recordWithSubmodules } from './submodules.js';
import type { Repository } from './workspace.js';

const tenancySchema = z.object({
  /** Set while the files hold work that would be lost with the process. */
  unsaved: z.object({ ref: z.string(), base: z.string(), unrecorded: z.array(z.string()) }).optional(),
});
/** On disk from lease to release. One that is found under a free lock was left by a process that died. */
export type Tenancy = z.infer<typeof tenancySchema>;

const OWN_NAMES = /^(work|work\.compiled|index|index\.written|index-[0-9a-f]{8}.*|(lease|dependencies)\.json)$/;

/** One place in a pool, held by this process: a worktree, and beside it what Troupe knows about it. */
export class Slot {
  readonly sealFile: string;
  /** Takes the place of any build folder that the user's projects share. */
  readonly buildDir: string;
  private readonly tenancyFile: string;

  private constructor(
    readonly dir: string,
    readonly unlock: () => void,
  ) {
    this.sealFile = join(dir, 'dependencies.json');
    this.buildDir = join(dir, 'shared-build');
    this.tenancyFile = join(dir, 'lease.json');
  }

  /** Undefined while someone else holds it. */
  static take(pool: string, name: number | string): Slot | undefined {
    const unlock = tryLock(join(pool, `${name}.lock`));
    return unlock && new Slot(join(pool, String(name)), unlock);
  }

  /** To look at, whoever holds it. */
  static seen(pool: string, name: number | string): Slot {
    return new Slot(join(pool, String(name)), () => {});
  }

  static numbersIn(pool: string): number[] {
    return namesIn(pool)
      .filter((name) => /^\d+$/.test(name))
      .map(Number);
  }

  /** Whether it has a worktree. A clean room leaves none. */
  get isFilled(): boolean {
    return entryAt(join(this.dir, 'index')) !== undefined;
  }

  get isSealed(): boolean {
    return entryAt(this.sealFile) !== undefined;
  }

  get isOccupied(): boolean {
    return entryAt(this.tenancyFile) !== undefined;
  }

  checkout(repository: Repository): Checkout {
    return new Checkout(repository.commonDir, join(this.dir, 'work'), join(this.dir, 'index'));
  }

  /** A checkout at a path that nothing has used, since some tools keep what they made by its path. */
  newCheckout(repository: Repository, config: readonly string[] = []): Checkout {
    const dir = join(this.dir, `clean-${randomBytes(4).toString('hex')}`);
    return new Checkout(repository.commonDir, dir, `${dir}.index`, config);
  }

  /** Removes what lies beside the worktree, where a command reaches it as `../NAME`. Spares the paths that begin so. */
  async sweep(...spared: string[]): Promise<void> {
    for (const name of namesIn(this.dir)) {
      const path = join(this.dir, name);
      if (!OWN_NAMES.test(name) && !spared.some((start) => path.startsWith(start))) await removeTree(path);
    }
  }

  tenancy(): Tenancy | undefined {
    const text = textAt(this.tenancyFile);
    const tenancy = tenancySchema.safeParse(jsonOf(text ?? '')).data;
    if (tenancy || text === undefined) return tenancy;
    const advice = `Take what you need from ${this.dir}, then delete it`;
    throw new TroupeError('damaged-record', `${this.tenancyFile} is damaged, and work may lie unsaved. ${advice}.`);
  }

  occupy(tenancy: Tenancy): void {
    mkdirSync(this.dir, { recursive: true });
    replaceFile(this.tenancyFile, JSON.stringify(tenancy));
  }

  vacate(): void {
    rmSync(this.tenancyFile, { force: true });
    if (namesIn(this.dir).length === 0) rmSync(this.dir, { recursive: true, force: true });
  }

  /** Commits what a dead process's worker changed, and resolves with the ref. Undefined if it changed nothing. */
  async salvage(repository: Repository): Promise<string | undefined> {
    const unsaved = this.tenancy()?.unsaved;
    const checkout = this.checkout(repository);
    if (!unsaved || !entryAt(checkout.dir) || !entryAt(checkout.index)) return undefined;
    const tree = await recordWithSubmodules(checkout, repository.root, unsaved.unrecorded);
    if (tree === (await repository.treeOf(unsaved.base))) return undefined;
    const commit = await repository.commit(tree, [unsaved.base], 'Save the work of an interrupted attempt');
    await repository.writeRef(unsaved.ref, commit);
    return unsaved.ref;
  }
}
