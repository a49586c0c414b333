import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import { Checkout } from './checkout.js';
import { digest, namesIn, removeTree, textAt } from './files.js';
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
    const inside = await fill(checkout, join(userDir, entry.path), entry, pathsInside(entry, kept));
    files = files.concat(inside.map((path) => `${entry.path}/${path}`));
  }
  return files;
}

/** The tree of a checkout's files. A submodule that was edited stands in it as plain files, so that no edit is lost. */
export async function recordWithSubmodules(
  checkout: Checkout,
  userDir: string,
  unrecorded: readonly string[],
): Promise<string> {
  const tree = await checkout.record(unrecorded);
  const edited = await editedSubmodules(checkout, userDir, tree, unrecorded);
  for (const path of edited) await checkout.dissolve(path);
  return edited.length > 0 ? checkout.record(unrecorded) : tree;
}

async function editedSubmodules(
  parent: Checkout,
  userDir: string,
  treeish: string,
  unrecorded: readonly string[],
): Promise<string[]> {
  const edited: string[] = [];
  for (const entry of await parent.submodulesOf(treeish)) {
    const { id, path } = entry;
    if (namesIn(join(parent.dir, path)).length === 0) continue;
    // A worker may have fetched one that the user has not.
    const gitDir = (await localCopy(parent, join(userDir, path), path)) ?? (await workersCopy(parent, path));
    const checkout = gitDir && checkoutOf(parent, gitDir, path);
    const inside = pathsInside(entry, unrecorded);
    const isIntact =
      checkout &&
      (await checkout.holds(id, inside)) &&
      (await editedSubmodules(checkout, join(userDir, path), id, inside)).length === 0;
    if (!isIntact) edited.push(path);
  }
  return edited;
}

function pathsInside(submodule: TreeEntry, paths: readonly string[]): string[] {
  const prefix = `${submodule.path}/`;
  return paths.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
}

function checkoutOf(parent: Checkout, gitDir: string, path: string): Checkout {
  return new Checkout(gitDir, join(parent.dir, path), `${parent.index}-${digest(path).slice(0, 8)}`);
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
  const checkout = checkoutOf(parent, gitDir, path);
  const files = await moveWithSubmodules(checkout, userDir, id, kept);
  const inheritance = await readInheritance(gitDir);
  await makePrivateGit(checkout, { head: id, isChanged: false, unrecorded: kept, inheritance });
  for (const folder of checkout.borrowed) parent.borrowed.add(folder);
  return files;
}

/** A git directory with the objects of the worker's, and none of its settings, which could name any program to run. */
async function workersCopy(parent: Checkout, path: string): Promise<string | undefined> {
  const theirs = await localCopy(parent, join(parent.dir, path), path);
  if (!theirs) return undefined;
  const own = `${checkoutOf(parent, theirs, path).index}.git`;
  await new Git('/').bytes(['init', '--bare', '--quiet', '--template=', own]);
  writeFileSync(join(own, 'objects/info/alternates'), `${join(theirs, 'objects')}\n`);
  return own;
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
