import { cp, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { Checkout } from './checkout.js';
import { namesIn, removeTree } from './files.js';
import { heldIn } from './held-folder.js';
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
  try {
    const tree = await treeOf(slot.checkout(repository), unsaved.unrecorded);
    // The worker may have ended meanwhile, and its folder gone to another.
    return find() === slot ? { base: unsaved.base, tree } : undefined;
  } catch (error) {
    if (find() === slot) throw error;
    return undefined;
  }
}

/** The same for a folder that a person holds, if it is on this machine. */
export async function peekHeld(
  repository: Repository,
  folder: string,
): Promise<{ base: string; tree: string } | undefined> {
  const held = heldIn(folder);
  if (!held) return undefined;
  const place = dirname(folder);
  const checkout = Slot.seen(dirname(place), basename(place)).checkout(repository);
  return { base: held.base, tree: await treeOf(checkout, held.unrecorded) };
}

async function treeOf({ gitDir, dir, index }: Checkout, unrecorded: readonly string[]): Promise<string> {
  const own = await mkdtemp(join(tmpdir(), 'peek-'));
  try {
    await cp(index, join(own, 'index'), { preserveTimestamps: true });
    return await new Checkout(gitDir, dir, join(own, 'index')).record(unrecorded);
  } finally {
    await removeTree(own);
  }
}
