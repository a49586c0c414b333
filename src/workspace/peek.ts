import { cp, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Checkout } from './checkout.js';
import { namesIn, removeTree } from './files.js';
import { openPool, poolsDir } from './pool-folder.js';
import { Slot } from './slot.js';
import type { Repository } from './workspace.js';

/**
 * The files of a worker on this machine as they stand, if it is to save them under a ref that begins with `prefix`.
 * It takes no lock and uses an index of its own, so the worker notices nothing.
 */
export async function peek(
  repository: Repository,
  stateDir: string,
  prefix: string,
): Promise<{ base: string; tree: string } | undefined> {
  if (namesIn(poolsDir()).length === 0) return undefined;
  const pool = await openPool(repository.root, stateDir);
  const slots = Slot.numbersIn(pool).map((number) => Slot.seen(pool, number));
  const find = (): Slot | undefined => slots.find((slot) => slot.tenancy()?.unsaved?.ref.startsWith(prefix));
  const slot = find();
  const unsaved = slot?.tenancy()?.unsaved;
  if (!slot || !unsaved) return undefined;
  const { gitDir, dir, index } = slot.checkout(repository);
  const own = await mkdtemp(join(tmpdir(), 'peek-'));
  try {
    await cp(index, join(own, 'index'), { preserveTimestamps: true });
    const tree = await new Checkout(gitDir, dir, join(own, 'index')).record(unsaved.unrecorded);
    // The worker may have ended meanwhile, and its folder gone to another.
    return find() === slot ? { base: unsaved.base, tree } : undefined;
  } catch (error) {
    if (find() === slot) throw error;
    return undefined;
  } finally {
    await removeTree(own);
  }
}
