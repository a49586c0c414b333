import {
  chmodSync,
  constants,
  copyFileSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  type Stats,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { platform } from '../system/platform/index.js';
import { entryAt, removeTree, walk } from './files.js';

/** Each of the user's folders, with the folder that stands for it in a worktree. The first that fits counts. */
export type Moves = readonly (readonly [from: string, to: string])[];

export interface CopyOptions {
  moves: Moves;
  signal: AbortSignal;
  skips?: (path: string) => boolean;
  /** Picks the files whose text may name one of the user's folders. */
  namesPaths?: (path: string) => boolean;
}

const LARGE_BYTES = 1024 * 1024;

/** Copies a file or folder so that the copy neither shares a file with the original nor points back at it. */
export async function copyRelocated(source: string, target: string, options: CopyOptions): Promise<void> {
  const top = realpathSync(source);
  const moves: Moves = [[top, target], ...options.moves];
  mkdirSync(dirname(target), { recursive: true });
  const isCloned = await cloned(top, target, options.signal);
  await walk(top, async (path, stats) => {
    options.signal.throwIfAborted();
    const [from, to] = [join(top, path), join(target, path)];
    if (options.skips?.(path)) {
      if (isCloned) await removeTree(to);
      return false;
    }
    if (stats.isDirectory()) {
      if (!isCloned) mkdirSync(to, { recursive: true });
      else if (!(stats.mode & 0o200)) chmodSync(to, stats.mode | 0o700);
    } else if (stats.isSymbolicLink()) {
      if (isCloned) rmSync(to);
      symlinkSync(relocatedLink(from, to, moves), to);
    } else if (stats.isFile() && !(options.namesPaths?.(path) && rewrite(from, to, stats, moves))) {
      if (!isCloned) await copyOne(from, to, stats);
      // Compiled Python is valid only for a source with the same time.
      if (path.endsWith('.py')) utimesSync(to, stats.atime, stats.mtime);
    }
    return true;
  });
}

/** Whether the system has cloned the whole folder, so that only what must differ is left to write. */
async function cloned(top: string, target: string, signal: AbortSignal): Promise<boolean> {
  if (!entryAt(top)?.isDirectory() || entryAt(target)) return false;
  if (await platform.cloneFolder(top, target, signal)) return true;
  await removeTree(target);
  return false;
}

function copyOne(from: string, to: string, { size }: Stats): Promise<void> | void {
  return (size > LARGE_BYTES ? copyFile : copyFileSync)(from, to, constants.COPYFILE_FICLONE);
}

/** Where `path` is in the worktree. Undefined if it lies outside the user's folders. */
export function relocatedPath(path: string, moves: Moves): string | undefined {
  const move = moves.find(([from]) => path === from || path.startsWith(`${from}/`));
  return move && move[1] + path.slice(move[0].length);
}

function relocatedLink(from: string, to: string, moves: Moves): string {
  const text = readlinkSync(from);
  const target = resolve(dirname(from), text);
  const moved = relocatedPath(target, moves);
  if (moved === undefined) return target;
  return isAbsolute(text) ? moved : relative(dirname(to), moved) || '.';
}

/** False, with nothing written, for a file that is not text or names none of the folders. */
function rewrite(from: string, to: string, stats: Stats, moves: Moves): boolean {
  const bytes = stats.size > LARGE_BYTES ? undefined : readFileSync(from);
  if (!bytes || bytes.includes(0)) return false;
  const text = bytes.toString();
  const moved = relocatedText(text, moves);
  if (moved === text) return false;
  // A `#!` line cannot hold a space. The stand-in is a shell script and, to Python, a string.
  const runnable = moved.replace(/^#!(\/\S* .*\/bin\/python[\d.]*)$/m, (line, python: string, at: number) =>
    at === 0 && !/^#!\/\S* /.test(text) ? `#!/bin/sh\n'''exec' "${python}" "$0" "$@"\n' '''` : line,
  );
  rmSync(to, { force: true });
  writeFileSync(to, runnable, { mode: stats.mode });
  return true;
}

function relocatedText(text: string, moves: Moves): string {
  const asUrls = moves.map(([from, to]) => [pathToFileURL(from).href, pathToFileURL(to).href] as const);
  const replacements = new Map([...asUrls, ...moves]);
  const names = [...replacements.keys()].map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const wholePath = new RegExp(`(?<![\\w.-])(?:${names.join('|')})(?=[/'":\\s]|$)`, 'g');
  return text.replace(wholePath, (name) => replacements.get(name) ?? name);
}
