import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Store } from '../bus/store.js';
import { TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import type { Home } from '../store/home.js';
import { withLock } from '../system/lock.js';
import { mayDescendFrom, rootCommits } from '../workspace/ancestry.js';
import { Git } from '../workspace/git.js';

const KEY = 'repository';
const identitySchema = z.object({ roots: z.array(z.string()) });

/** The name by which a team knows this clone. It stays the same when the folder moves. */
export function cloneId({ stateDir }: Home): Promise<string> {
  const file = join(stateDir, 'clone');
  mkdirSync(stateDir, { recursive: true });
  return withLock(`${file}.lock`, async () => {
    const known = readFileSync(file, { encoding: 'utf8', flag: 'a+' });
    const id = known || randomBytes(4).toString('hex');
    if (!known) writeFileSync(file, id);
    return id;
  });
}

/** Ties a team to this repository, unless it has one. */
export async function claimTeam(store: Store, { root }: Home): Promise<void> {
  if (await store.get(KEY, identitySchema)) return;
  const roots = await rootCommits(new Git(root));
  if (roots.length > 0) await store.update(KEY, identitySchema, (old) => (old ? undefined : { roots }));
}

/** Throws if the team works on another repository than this one. A folder with no repository may join any team. */
export async function requireRelated(store: Store, { root, repository }: Home, team: string): Promise<void> {
  const roots = repository && (await store.get(KEY, identitySchema))?.value.roots;
  if (!roots || (await mayDescendFrom(new Git(root), roots))) return;
  const fault = `The team ${team} works on a repository that shares no history with ${root}`;
  throw new TroupeError(
    'unrelated-repository',
    printable(`${fault}; go to a clone of that one, or give this one a team of its own with --team NAME.`),
  );
}
