import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Project } from './ecosystems/ecosystem.js';
import { digest, removeTree, replaceFile, textAt } from './files.js';
import { isLockfile } from './lockfiles.js';
import { ProjectFolder } from './project-folder.js';
import { Slot } from './slot.js';
import type { Repository } from './workspace.js';

const LOOK_EVERY_MS = 500;

/**
 * Fills the package managers' caches for the commit that `folder` began with, so that a clean room finds its packages
 * there. One lease of a pool does it at a time, and none once it has been done for these lockfiles.
 */
export async function download(
  folder: ProjectFolder,
  signal: AbortSignal,
  isDone = (_: Project): boolean => false,
): Promise<void> {
  const { request, options, dependencies } = folder;
  const { repository } = options;
  if (!dependencies?.projects.some((project) => project.fresh().download && !isDone(project))) return;
  const wanted = await wantedBy(repository, request.base);
  const { pool } = folder;
  const done = join(pool, 'downloaded');
  while (textAt(done) !== wanted) {
    const slot = Slot.take(pool, 'download');
    if (!slot) {
      await sleep(LOOK_EVERY_MS, undefined, { signal });
      continue;
    }
    // Its output would stand between the lines of the worker's.
    const quiet = { ...request, signal, log: join(slot.dir, 'log') };
    const own = new ProjectFolder(slot.newCheckout(repository), slot, quiet, options);
    try {
      for (const project of (await own.fillUninstalled(request.base)).projects) {
        const command = project.fresh().download;
        // The clean room meets the same failure, and says it.
        if (command && !isDone(project)) await own.run(command, project.path).catch(() => signal.throwIfAborted());
      }
      replaceFile(done, wanted);
    } finally {
      own.close();
      await removeTree(slot.dir).finally(slot.unlock);
    }
  }
}

/** A digest of a commit's lockfiles, and of the other files that count. */
export async function wantedBy(
  repository: Repository,
  commit: string,
  counts = (_: string): boolean => false,
): Promise<string> {
  const files = (await repository.listFiles(commit)).filter((file) => isLockfile(file) || counts(file));
  const hashes: (string | undefined)[] = [];
  for (const file of files) hashes.push(await repository.hashFile(commit, file));
  return digest(hashes);
}
