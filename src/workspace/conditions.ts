// What a check meets in a worktree, beside the files of its commit.
import { randomUUID } from 'node:crypto';
import { readlinkSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { digest, hashOf, walk } from './files.js';
import type { ProjectFolder } from './project-folder.js';

/** A sibling with more entries is taken to have changed, since to look would cost more than many a suite. */
const MOST_ENTRIES = 200_000;

/** A digest that is the same for any worktree of the pool with the same install, copies, siblings and git. */
export async function conditionsOf(folder: ProjectFolder, commit: string): Promise<string> {
  const { inheritance, repository } = folder.options;
  const { copied = [], siblings = [] } = folder.given;
  return digest([
    folder.origin,
    folder.request.settings,
    await contentsOf(folder.dir, copied).catch(asChanged),
    await looksOf(repository.root, siblings).catch(asChanged),
    comparable(inheritance.refs, commit),
    inheritance.config,
    [...folder.checkout.borrowed].sort(),
  ]);
}

/**
 * A script may compare with any branch or tag, so all count but the pushed branches of runs. With one that stands at the
 * commit itself there is no difference, whichever commit that is.
 */
function comparable(refs: string, commit: string): string[] {
  return refs
    .split('\n')
    .filter((line) => !/ refs\/remotes\/[^/]+\/troupe\//.test(line))
    .map((line) => line.replace(commit, 'HEAD'));
}

/** For what cannot be seen whole, such as a data folder with a part that only a database may read. */
function asChanged(): string[] {
  return [randomUUID()];
}

async function contentsOf(dir: string, paths: readonly string[]): Promise<string[]> {
  const contents: string[] = [];
  for (const top of paths)
    await walk(join(dir, top), async (path, stats) => {
      const full = join(dir, top, path);
      const link = stats.isSymbolicLink() ? readlinkSync(full).replace(dir, '') : '';
      contents.push(`${top}/${path} ${stats.mode} ${stats.isFile() ? await hashOf(full) : link}`);
      return true;
    });
  return contents.sort();
}

async function looksOf(root: string, siblings: readonly string[]): Promise<string[]> {
  const looks: string[] = [];
  for (const top of siblings)
    await walk(realpathSync(join(root, top)), (path, stats) => {
      if (looks.length > MOST_ENTRIES || /(^|\/)(\.git|__pycache__)$/.test(path)) return false;
      looks.push(`${top}/${path} ${stats.isDirectory() ? '' : `${stats.size} ${stats.ctimeMs}`}`);
      return true;
    });
  return looks.length > MOST_ENTRIES ? asChanged() : looks.sort();
}
