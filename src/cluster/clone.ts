import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Store } from '../bus/store.js';
import { TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import type { Home } from '../store/home.js';
import { withLock } from '../system/lock.js';
import { mayDescendFrom, rootCommits } from '../workspace/ancestry.js';
import { replaceFile } from '../workspace/files.js';
import { Git } from '../workspace/git.js';

const KEY = 'repository';
const identitySchema = z.object({ roots: z.array(z.string()) });

/** The name by which a team knows this clone. It stays the same when the folder moves. */
export function cloneId({ stateDir }: Home): Promise<string> {
  const file = join(stateDir, 'clone');
  return withLock(`${file}.lock`, async () => {
    if (!existsSync(file)) replaceFile(file, randomBytes(4).toString('hex'));
    const id = readFileSync(file, 'utf8').trim();
    if (/^[0-9a-f]{8}$/.test(id)) return id;
    const cost = 'the branches of runs that were started here then no longer follow them';
    const advice = `Restore it from a backup, or delete it to join as a new clone: ${cost}`;
    throw new TroupeError('damaged-record', `${file}, the team's name for this clone, is damaged. ${advice}.`);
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
