// The user's files as they were before git wrote to them, kept so that they can be put back with no git, no filter and
// no free space. Git removes a file before it writes the new one, so a second link keeps the old.
import {
  chmodSync,
  copyFileSync,
  linkSync,
  mkdirSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  unlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { codeOf, TroupeError } from '../common/errors.js';
import { entryAt, replaceFile, textAt } from './files.js';
import { parentsOf } from './trees.js';

const recordSchema = z.object({
  from: z.string(),
  to: z.string(),
  /** Parents first. A path has a byte in each character, since a file's name need not be UTF-8. */
  entries: z.array(z.object({ path: z.string(), file: z.string().optional(), folderMode: z.number().optional() })),
});
type Kept = z.infer<typeof recordSchema>;

const RECORD = 'record.json';

export class WayBack {
  private constructor(
    private readonly root: string,
    private readonly folder: string,
    readonly kept: Kept,
  ) {}

  /** Keeps `paths`, which are about to go from one commit to another. Nothing counts until the record is written. */
  static keep(root: string, folder: string, from: string, to: string, paths: readonly string[]): WayBack {
    const way = new WayBack(root, folder, { from, to, entries: [] });
    mkdirSync(folder);
    for (const [index, path] of [...new Set(paths.flatMap((each) => [...parentsOf(each), each]))].entries()) {
      const stats = way.look(path);
      const file = stampOf(stats);
      if (file) duplicate(way.placeOf(path), join(folder, `${index}`));
      way.kept.entries.push({ path, file, folderMode: stats?.isDirectory() ? stats.mode & 0o7777 : undefined });
    }
    replaceFile(join(folder, RECORD), JSON.stringify(way.kept));
    return way;
  }

  /** What a process that was killed has left. */
  static find(root: string, folder: string): WayBack | undefined {
    const text = textAt(join(folder, RECORD));
    if (text === undefined) return undefined;
    try {
      return new WayBack(root, folder, recordSchema.parse(JSON.parse(text)));
    } catch {
      const fault = `An earlier \`apply\` was cut off, and its record in ${folder} is damaged`;
      const advice = 'See with `git status` what it left, put that back, and delete the folder';
      throw new TroupeError('half-applied', `${fault}. ${advice}.`);
    }
  }

  static discard(folder: string): void {
    rmSync(join(folder, RECORD), { force: true });
    rmSync(folder, { recursive: true, force: true });
  }

  /** The files that are not as they were kept, and the folders that are gone. */
  touched(): string[] {
    return this.kept.entries.flatMap(({ path, file, folderMode }) => {
      const stats = this.look(path);
      return stampOf(stats) !== file || (folderMode !== undefined && !stats) ? path : [];
    });
  }

  /** Follows no link, at any level of the path. */
  look(path: string): Stats | undefined {
    const isReached = parentsOf(path).every((parent) => entryAt(this.placeOf(parent))?.isDirectory());
    return isReached ? entryAt(this.placeOf(path)) : undefined;
  }

  placeOf(path: string): Buffer {
    return Buffer.concat([Buffer.from(`${this.root}/`), Buffer.from(path, 'latin1')]);
  }

  /** Removes first, to make room. If it is cut off, it can be done again. */
  restore(paths: readonly string[]): void {
    const chosen = new Set(paths);
    const above = new Set(paths.flatMap(parentsOf));
    for (const { path, folderMode } of this.kept.entries.toReversed()) {
      const stats = this.look(path);
      if (stats?.isDirectory() && folderMode === undefined) removeIfEmpty(this.placeOf(path));
      else if (stampOf(stats) && chosen.has(path)) unlinkSync(this.placeOf(path));
    }
    for (const [index, { path, file, folderMode }] of this.kept.entries.entries()) {
      const place = this.placeOf(path);
      if (file && chosen.has(path)) moveBack(join(this.folder, `${index}`), place);
      if (folderMode === undefined || !(chosen.has(path) || above.has(path)) || entryAt(place)) continue;
      mkdirSync(place);
      chmodSync(place, folderMode);
    }
  }
}

/** Undefined for a folder, and where there is nothing. */
function stampOf(stats: Stats | undefined): string | undefined {
  return stats && !stats.isDirectory() ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : undefined;
}

/** A second link, or a copy where the disk allows none. */
export function duplicate(source: string | Buffer, target: string | Buffer): void {
  if (entryAt(source)?.isSymbolicLink()) {
    symlinkSync(readlinkSync(source, 'buffer'), target);
    return;
  }
  try {
    linkSync(source, target);
  } catch {
    copyFileSync(source, target);
  }
}

function moveBack(kept: string, place: Buffer): void {
  try {
    renameSync(kept, place);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    duplicate(kept, place);
  }
}

function removeIfEmpty(folder: Buffer): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    if (codeOf(error) !== 'ENOTEMPTY' && codeOf(error) !== 'EEXIST') throw error;
  }
}
