import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { sep } from 'node:path';
import { TroupeError } from '../common/errors.js';
import type { Environment } from './process.js';

const LOOK_EVERY_MS = 1000;

const watched = new Set<{ folders: readonly string[]; onGone(error: TroupeError): void }>();

/** Calls `onGone` when one of these folders has been moved or removed. Returns the way to stop watching. */
export function watchFolders(folders: readonly string[], onGone: (error: TroupeError) => void): () => void {
  const watch = { folders, onGone };
  const timer = setInterval(checkFolders, LOOK_EVERY_MS).unref();
  watched.add(watch);
  return () => {
    clearInterval(timer);
    watched.delete(watch);
  };
}

/** Looks at the watched folders now, before a failure is blamed on something else. Returns those that are gone. */
export function checkFolders(): string[] {
  return [...watched].flatMap(({ folders, onGone }) => {
    const gone = folders.find((folder) => !existsSync(folder));
    if (gone) onGone(folderGone(gone));
    return gone ?? [];
  });
}

/** Makes a folder and those above it, but never a watched one that has gone. */
export function makeFolder(path: string): void {
  const gone = checkFolders().find((folder) => `${path}${sep}`.startsWith(`${folder}${sep}`));
  if (gone) throw folderGone(gone);
  mkdirSync(path, { recursive: true });
}

export function folderGone(folder: string): TroupeError {
  const advice = 'If it was moved, run `troupe resume` in the new place; nothing that was stored is lost';
  return new TroupeError('state-gone', `${folder} was moved or removed while in use. ${advice}.`);
}

export function homeOf(env: Environment): string {
  return env.HOME || homedir();
}
