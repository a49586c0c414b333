import { existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import { Checkout } from './checkout.js';
import { digest, removeTree, textAt } from './files.js';
import { Git } from './git.js';
import { makePrivateGit, readInheritance } from './private-git.js';
import { SUBMODULE_MODE, type TreeEntry } from './trees.js';

/**
 * Moves a checkout to `treeish`, and its submodules with it, from the copies that the user has under `userDir`. One
 * that the user has not fetched stays empty, as it is for them. Resolves with the paths of all the files.
 */
export async function moveWithSubmodules(
  checkout: Checkout,
  userDir: string,
  treeish: string,
  kept: readonly string[],
): Promise<string[]> {
  const entries = await checkout.moveTo(treeish, kept);
  let files = entries.filter((entry) => entry.mode !== SUBMODULE_MODE).map((entry) => entry.path);
  for (const entry of entries.filter(({ mode }) => mode === SUBMODULE_MODE)) {
    const prefix = `${entry.path}/`;
    const keptInside = kept.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
    const inside = await fill(checkout, join(userDir, entry.path), entry, keptInside);
    files = files.concat(inside.map((path) => prefix + path));
  }
  return files;
}

async function fill(parent: Checkout, userDir: string, { id, path }: TreeEntry, kept: string[]): Promise<string[]> {
  const dir = join(parent.dir, path);
  const gitDir = await localCopy(parent, userDir, path);
  if (!gitDir) {
    await removeTree(dir);
    mkdirSync(dir);
    return [];
  }
  const git = new Git(gitDir, { env: { GIT_DIR: gitDir, GIT_WORK_TREE: gitDir } });
  if (!(await git.attempt(['cat-file', '-e', id])).ok) {
    const message = `Your copy of the submodule ${path} lacks commit ${id}. Run \`git fetch\` in it, or \`git submodule update\`.`;
    throw new TroupeError('submodule-behind', printable(message));
  }
  const checkout = new Checkout(gitDir, dir, `${parent.index}-${digest(path).slice(0, 8)}`);
  const files = await moveWithSubmodules(checkout, userDir, id, kept);
  const inheritance = await readInheritance(gitDir);
  await makePrivateGit(checkout, { head: id, isChanged: false, unrecorded: kept, inheritance });
  return files;
}

async function localCopy(parent: Checkout, userDir: string, path: string): Promise<string | undefined> {
  const dotGit = join(userDir, '.git');
  const pointer = /^gitdir: (.*)/.exec(textAt(dotGit) ?? '')?.[1];
  const own = pointer ? resolve(userDir, pointer) : dotGit;
  if (existsSync(join(own, 'objects'))) return own;
  // A linked worktree starts with empty submodules, though the main checkout may have fetched them.
  const query = ['config', '-z', '--file', join(parent.dir, '.gitmodules'), '--get-regexp', '^submodule\\..*\\.path$'];
  const records = (await new Git('/').attempt(query)).stdout.toString().split('\0');
  const name = records
    .find((record) => record.endsWith(`.path\n${path}`))
    ?.slice('submodule.'.length, -`.path\n${path}`.length);
  const shared = name && !name.split('/').includes('..') ? join(parent.gitDir, 'modules', name) : undefined;
  return shared && existsSync(join(shared, 'objects')) ? shared : undefined;
}
