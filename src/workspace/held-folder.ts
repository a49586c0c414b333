// Folders that people work in. They lie outside the pool, each has a new name, and Troupe removes none of them.

import { randomBytes } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { TroupeError } from '../common/errors.js';
import { jsonOf } from '../common/json.js';
import { digest, slug } from '../common/slug.js';
import { cacheDir } from '../system/cache.js';
import { makeFolder } from '../system/folders.js';
import { withLock } from '../system/lock.js';
import { entryAt, replaceFile, textAt } from './files.js';
import type { LeaseRequest } from './lease.js';
import { readInheritance } from './private-git.js';
import { type FolderOptions, ProjectFolder } from './project-folder.js';
import { Slot } from './slot.js';
import { recordWithSubmodules } from './submodules.js';
import type { Repository } from './workspace.js';

/** Written last, so a folder that has it is ready. */
const heldSchema = z.object({ base: z.string(), unrecorded: z.array(z.string()), conflicts: z.array(z.string()) });
export type Held = z.infer<typeof heldSchema>;

function heldDir(): string {
  const dir = join(cacheDir(), 'held');
  makeFolder(dir);
  return realpathSync(dir);
}

/** Keeps two processes from giving out or taking back the same thing at once. */
export function whileHolding<T>(what: string, use: () => Promise<T>): Promise<T> {
  return withLock(join(heldDir(), `${digest(what, 16)}.lock`), use);
}

export function newHeldFolder(task: string): string {
  return join(heldDir(), `${slug(task).slice(0, 40)}-${randomBytes(4).toString('hex')}`, 'work');
}

/** Undefined unless the folder is on this machine, and was made ready. */
export function heldIn(folder: string): Held | undefined {
  const isWhole = entryAt(folder) && entryAt(join(dirname(folder), 'index'));
  return isWhole ? heldSchema.safeParse(jsonOf(textAt(recordOf(folder)) ?? '')).data : undefined;
}

/** Fills a new folder as a worker's is. Resolves with the failure of its install, which the person may be there to mend. */
export function fillHeldFolder(
  folder: string,
  { conflicts, ...request }: LeaseRequest & Pick<Held, 'conflicts'>,
  options: Omit<FolderOptions, 'inheritance'>,
): Promise<TroupeError | undefined> {
  const { repository } = options;
  const { base, files = base } = request;
  return withSlot(folder, async (slot) => {
    makeFolder(slot.dir);
    const inheritance = await readInheritance(repository.commonDir);
    const project = new ProjectFolder(slot.checkout(repository), slot, request, { ...options, inheritance });
    try {
      const failure = await project.fill(base, files);
      await project.lendAgentFiles(base, files);
      replaceFile(recordOf(folder), JSON.stringify({ base, unrecorded: project.unrecorded, conflicts } satisfies Held));
      return failure;
    } finally {
      project.close();
    }
  });
}

/** The tree of its files as they stand, whether or not they were committed there. */
export function recordHeldFolder(repository: Repository, folder: string, { unrecorded }: Held): Promise<string> {
  return withSlot(folder, (slot) => recordWithSubmodules(slot.checkout(repository), repository.root, unrecorded));
}

function recordOf(folder: string): string {
  return join(dirname(folder), 'held.json');
}

async function withSlot<T>(folder: string, use: (slot: Slot) => Promise<T>): Promise<T> {
  const place = dirname(folder);
  const slot = Slot.take(dirname(place), basename(place));
  if (!slot) throw new TroupeError('no-worktree', `Another command is using ${folder}. Try again when it has ended.`);
  return use(slot).finally(slot.unlock);
}
