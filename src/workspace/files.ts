import { createHash } from 'node:crypto';
import {
  chmodSync,
  createReadStream,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { codeOf } from '../common/errors.js';

/** Returns false to stay out of a folder. `path` is relative to the top, which is `''`. */
export type Visitor = (path: string, stats: Stats) => boolean | Promise<boolean>;

const ENTRIES_PER_TURN = 300;

/** Visits parents first, and follows no link. Synchronous calls are the faster, so it makes those, and pauses often. */
export async function walk(top: string, visit: Visitor): Promise<void> {
  const pending = [''];
  for (let count = 1, path = pending.pop(); path !== undefined; count++, path = pending.pop()) {
    if (count % ENTRIES_PER_TURN === 0) await setImmediate();
    const full = path ? `${top}/${path}` : top;
    const stats = entryAt(full);
    if (!stats || !(await visit(path, stats)) || !stats.isDirectory()) continue;
    for (const name of readdirSync(full)) pending.push(path ? `${path}/${name}` : name);
  }
}

/** Removes a link and never its target. Read-only folders do not stop it. */
export async function removeTree(top: string | Buffer): Promise<void> {
  if (!entryAt(top)) return;
  try {
    await rm(top, { recursive: true, force: true });
  } catch {
    await walk(top.toString(), (path, stats) => {
      if (stats.isDirectory()) chmodSync(`${top}/${path}`, 0o700);
      return true;
    });
    await rm(top, { recursive: true, force: true, maxRetries: 3 });
  }
}

export async function sizeOf(top: string): Promise<number> {
  let bytes = 0;
  await walk(top, (path, stats) => {
    if (stats.isDirectory() && (stats.mode & 0o500) !== 0o500) chmodSync(`${top}/${path}`, 0o700);
    bytes += stats.blocks * 512;
    return true;
  });
  return bytes;
}

/** What is at `path` itself, a link included. */
export function entryAt(path: string | Buffer): Stats | undefined {
  return unlessAbsent(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** A pipe or a device counts as absent, since reading it may never end. */
export function bytesAt(path: string): Buffer | undefined {
  return unlessAbsent(() => (statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : undefined));
}

/** Whether no folder between `top` and `path`, which is relative to it, is a link. */
export function isReachedPlainly(top: string, path: string): boolean {
  const parent = dirname(path);
  return parent === '.' || (isReachedPlainly(top, parent) && !entryAt(join(top, parent))?.isSymbolicLink());
}

/** Before writing where a worker has been: removes each link and pipe that is on the way to `path`, or in it. */
export async function removeLinks(top: string, path = '.'): Promise<void> {
  for (let way = path; way !== '.'; way = dirname(way))
    if (isReachedPlainly(top, way) && entryAt(join(top, way))?.isSymbolicLink()) rmSync(join(top, way));
  await walk(join(top, path), (inner, stats) => {
    if (!stats.isFile() && !stats.isDirectory()) rmSync(join(top, path, inner));
    return true;
  });
}

export function textAt(path: string): string | undefined {
  return bytesAt(path)?.toString();
}

export function namesIn(dir: string): string[] {
  return unlessAbsent(() => readdirSync(dir)) ?? [];
}

/** A crash leaves the old content or the new. */
export function replaceFile(path: string, content: string): void {
  writeFileSync(`${path}.new`, content);
  renameSync(`${path}.new`, path);
}

export function digest(value: unknown): string {
  return createHash('sha1').update(JSON.stringify(value)).digest('hex');
}

/** Whether both are plain files with the same bytes, and both or neither may be executed. */
export async function areAlike(a: Buffer, b: Buffer): Promise<boolean> {
  const [x, y] = [entryAt(a), entryAt(b)];
  if (!x?.isFile() || !y?.isFile() || x.size !== y.size || (x.mode ^ y.mode) & 0o100) return false;
  return (await hashOf(a)) === (await hashOf(b));
}

export async function hashOf(path: string | Buffer): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex');
}

function unlessAbsent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR', 'ELOOP'].includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}
