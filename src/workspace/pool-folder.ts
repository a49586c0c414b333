import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { join, sep } from 'node:path';
import { TroupeError } from '../common/errors.js';
import { cacheDir } from '../system/cache.js';
import { makeFolder } from '../system/folders.js';
import { withLock } from '../system/lock.js';
import { namesIn, replaceFile, textAt } from './files.js';

/** In a repository's state: the name of its pool. A name, unlike a path, stays the same when the repository moves. */
const NAME_FILE = 'worktree-pool';
/** In a pool: where that state was last seen. */
const OWNER_FILE = 'owner';

export function poolsDir(): string {
  return join(cacheDir(), 'worktrees');
}

/** Finds or makes the folder of a repository's pool. */
export async function openPool(root: string, stateDir: string): Promise<string> {
  const wanted = poolsDir();
  if (wanted.startsWith(root + sep) || wanted.split(sep).includes('node_modules')) {
    const why = `Worktrees cannot live in ${wanted}, which is inside your checkout or a node_modules folder.`;
    throw new TroupeError('bad-cache-dir', `${why} Set TROUPE_CACHE_DIR to another folder.`);
  }
  for (const dir of [wanted, stateDir]) makeFolder(dir);
  const [pools, owner] = [realpathSync(wanted), realpathSync(stateDir)];
  return withLock(join(owner, `${NAME_FILE}.lock`), async () => {
    const known = knownName(pools, owner);
    // A copy of a repository has its original's name, and must not get its worktrees.
    const name = known && (ownerOf(pools, known) ?? owner) === owner ? known : randomBytes(6).toString('hex');
    mkdirSync(join(pools, name), { recursive: true });
    replaceFile(join(owner, NAME_FILE), name);
    replaceFile(join(pools, name, OWNER_FILE), owner);
    return join(pools, name);
  });
}

/** The pools whose repositories were deleted, or moved and not used since. */
export function abandonedPools(): string[] {
  const pools = poolsDir();
  return namesIn(pools)
    .filter((name) => textAt(join(pools, name, OWNER_FILE)) !== undefined && !ownerOf(pools, name))
    .map((name) => join(pools, name));
}

/** Whether the pool is still there. One that was deleted is not made again: its old users may still write to it. */
export function isPool(pool: string): boolean {
  return existsSync(join(pool, OWNER_FILE));
}

/** A name that is damaged, or from another cache folder, is found again by the pool's own record. */
function knownName(pools: string, owner: string): string | undefined {
  const name = textAt(join(owner, NAME_FILE));
  if (name === undefined || (/^[0-9a-f]{12}$/.test(name) && isPool(join(pools, name)))) return name;
  return namesIn(pools).find((pool) => textAt(join(pools, pool, OWNER_FILE)) === owner);
}

function ownerOf(pools: string, name: string): string | undefined {
  const owner = textAt(join(pools, name, OWNER_FILE));
  return owner && existsSync(owner) && textAt(join(owner, NAME_FILE)) === name ? owner : undefined;
}
