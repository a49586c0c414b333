// Moves the user's checkout, wholly or not at all. Git alone stops where it fails, and leaves what it has written.
import { accessSync, constants, existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { nameSome } from '../common/caps.js';
import { codeOf, messageOf, TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import { atExit } from '../system/at-exit.js';
import { requireSpace } from '../system/disk.js';
import { withLock } from '../system/lock.js';
import { exactNames, Git, type GitResult, OWN_INDEX, operand } from './git.js';
import { parentsOf } from './trees.js';
import { duplicate, WayBack } from './way-back.js';

const MERGE = ['merge', '--quiet', '--ff-only', '--no-autostash', '--no-overwrite-ignore', '--no-squash'];
const REFUSAL = /^Aborting$|index\.lock': File exists/m;
const UNCHANGED = 'Your checkout was not changed.';
const GIT_ENDS_WITHIN_MS = 2000;

interface Place {
  git: Git;
  root: string;
  index: string;
  /** For the way back. It is in the git directory of this very checkout. */
  folder: string;
}

export async function fastForward(
  root: string,
  to: string,
  { from: expected, signal }: { from?: string; signal?: AbortSignal },
): Promise<void> {
  const place = await locate(root);
  const { git, index, folder } = place;
  await withLock(`${folder}.lock`, async () => {
    await mend(place);
    const from = await git.text(['rev-parse', 'HEAD']);
    if (from !== (expected ?? from) || (await git.text(['rev-list', '-1', from, `^${operand(to)}`])))
      throw new TroupeError('not-fast-forward', `Your branch has moved meanwhile. ${UNCHANGED} Apply again.`);
    const paths = await changedPaths(git, from, to);
    signal?.throwIfAborted();
    let way: WayBack;
    try {
      way = WayBack.keep(root, folder, from, to, paths);
      requireWritable(way, paths);
      if (existsSync(index)) duplicate(index, join(folder, 'index'));
    } catch (error) {
      WayBack.discard(folder);
      if (codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT') throw diskFull(root);
      const advice = 'Make that path readable and writable, and apply again';
      throw new TroupeError('checkout-in-the-way', printable(`${UNCHANGED} ${messageOf(error)}. ${advice}.`));
    }
    await write(place, way, signal);
  });
}

export async function mendCheckout(root: string): Promise<boolean> {
  const place = await locate(root);
  return existsSync(place.folder) && withLock(`${place.folder}.lock`, () => mend(place));
}

async function locate(root: string): Promise<Place> {
  const git = new Git(root);
  const gitDir = await git.text(['rev-parse', '--absolute-git-dir']);
  return { git, root, index: join(gitDir, 'index'), folder: join(gitDir, 'troupe-apply') };
}

/** Where git cannot delete a file it only warns, and goes on. */
function requireWritable(way: WayBack, paths: readonly string[]): void {
  const folderOf = (path: string): string => parentsOf(path).findLast((each) => way.look(each)?.isDirectory()) ?? '';
  for (const folder of new Set(paths.map(folderOf))) accessSync(way.placeOf(folder), constants.W_OK);
}

async function write(place: Place, way: WayBack, signal: AbortSignal | undefined): Promise<void> {
  const { git, root, index } = place;
  const { from, to } = way.kept;
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  signal?.addEventListener('abort', abort);
  const release = atExit(() => {
    abort();
    waitUntilGone(`${index}.lock`);
    settle(place, way, false);
  });
  try {
    const result = await git.attempt([...MERGE, '--no-verify-signatures', to], { stop: stop.signal });
    const hasLeftFile = result.ok && result.stderr.includes('unable to unlink');
    if (hasLeftFile) git.textNow(['update-ref', '-m', 'troupe apply: taken back', 'HEAD', from, to]);
    // Taking the files back makes room, so this is asked first.
    const isFull =
      /No space left|Out of diskspace|quota exceeded/.test(result.stderr) || !hasSpace(root) || !hasSpace(place.folder);
    if (settle(place, way, REFUSAL.test(result.stderr))) return;
    signal?.throwIfAborted();
    throw isFull ? diskFull(root) : failure(git, result);
  } finally {
    release();
    signal?.removeEventListener('abort', abort);
  }
}

/** Once git has ended: takes everything back unless HEAD has arrived, and returns whether it has. It never waits. */
function settle({ git, index, folder }: Place, way: WayBack, hasRefused: boolean): boolean {
  const head = git.textNow(['rev-parse', 'HEAD']);
  // Where git has refused, or HEAD has gone elsewhere, whatever has changed is someone else's work.
  if (head === way.kept.from && !hasRefused) {
    try {
      way.restore(way.touched());
      if (existsSync(join(folder, 'index'))) renameSync(join(folder, 'index'), index);
    } catch (error) {
      const fault = `Your checkout is half changed: it could be neither written nor put back (${messageOf(error)})`;
      throw new TroupeError('half-applied', printable(`${fault}. Mend that, and apply again, which puts it right.`));
    }
  }
  WayBack.discard(folder);
  return head === way.kept.to;
}

function failure(git: Git, result: GitResult): TroupeError {
  const { code, message } = git.failure('merge', result);
  if (code === 'missing-lfs') return new TroupeError('missing-lfs', `${UNCHANGED} ${message}`);
  if (!result.stderr) return new TroupeError('git-failed', `${UNCHANGED} Git was ended by a signal. Apply again.`);
  const says = printable(`${UNCHANGED} Git says:\n${result.stderr}`);
  if (/filter .*failed/.test(result.stderr)) return new TroupeError('git-failed', says);
  return new TroupeError('checkout-in-the-way', says);
}

function diskFull(root: string): TroupeError {
  return new TroupeError(
    'storage',
    `The disk that holds ${root} is full. ${UNCHANGED} Free some space, and apply again.`,
  );
}

function hasSpace(dir: string): boolean {
  try {
    requireSpace(dir);
    return true;
  } catch {
    return false;
  }
}

/** A process that is ending gets no more events. */
function waitUntilGone(file: string): void {
  const never = new Int32Array(new SharedArrayBuffer(4));
  const until = performance.now() + GIT_ENDS_WITHIN_MS;
  do Atomics.wait(never, 0, 0, 20);
  while (existsSync(file) && performance.now() < until);
}

/** After a kill. The user may have worked on since, so only what git can be seen to have written is taken back. */
async function mend(place: Place): Promise<boolean> {
  const { git, root, folder } = place;
  const way = WayBack.find(root, folder);
  const written = way ? await writtenByGit(place, way) : [];
  if (way && written.length > 0) {
    const input = Buffer.from(written.join('\0'), 'latin1');
    await git.bytes(['reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul', 'HEAD'], { input });
    way.restore(written);
  }
  WayBack.discard(folder);
  return written.length > 0;
}

async function writtenByGit(place: Place, way: WayBack): Promise<string[]> {
  const { from, to } = way.kept;
  const cutOff = (advice: string): TroupeError =>
    new TroupeError(
      'half-applied',
      printable(`An earlier \`apply\` was cut off while it wrote your checkout. ${advice}`),
    );
  if (existsSync(`${place.index}.lock`))
    throw cutOff(`Once no git is running here, delete ${place.index}.lock if it is still there, and apply again.`);
  const committed = new Set(
    (await changedPaths(place.git, from, 'HEAD')).flatMap((path) => [...parentsOf(path), path]),
  );
  const touched = way.touched().filter((path) => !committed.has(path));
  if (touched.length === 0) return [];
  const [isOld, isNew] = [await matching(place, from), await matching(place, to)];
  // A file is empty between being made and being filled.
  const isBlank = (path: string): boolean => !way.look(path)?.size || way.look(path)?.isDirectory() === true;
  const changed = touched.filter((path) => !isOld(path));
  const strange = changed.filter((path) => !isNew(path) && !isBlank(path));
  if (strange.length === 0) return changed;
  const names = nameSome(strange.map((path) => Buffer.from(path, 'latin1').toString()));
  throw cutOff(`These are half written, or were edited since: ${names}. Move them away, and apply again.`);
}

/** Tells whether a file of the checkout is just as `commit` has it. */
async function matching({ git, folder }: Place, commit: string): Promise<(path: string) => boolean> {
  const options = { env: { GIT_INDEX_FILE: join(folder, 'trial') }, config: OWN_INDEX };
  for (const name of ['trial', 'trial.lock']) rmSync(join(folder, name), { force: true });
  await git.bytes(['read-tree', commit], options);
  await git.bytes(['update-index', '-q', '--refresh'], options);
  const all = new Set(exactNames(await git.bytes(['ls-files', '-z'], options)));
  const differing = new Set(exactNames(await git.bytes(['diff-files', '-z', '--name-only'], options)));
  return (path) => all.has(path) && !differing.has(path);
}

async function changedPaths(git: Git, from: string, to: string): Promise<string[]> {
  const options = ['-r', '-z', '--name-only', '--no-renames', '--ignore-submodules=none'];
  return exactNames(await git.bytes(['diff-tree', ...options, operand(from), operand(to), '--']));
}
