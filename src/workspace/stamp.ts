import { createHash } from 'node:crypto';
import { realpathSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { entryAt, removeTree, walk } from './files.js';

const CACHE = /(^|\/)node_modules\/\.(cache|tmp|vite|vite-temp|vitest)$/;
/** Deep enough for `lib/python3/site-packages/name`; an installer replaces a package's folder, which shows there. */
const SOURCE_DEPTH = { nodeModules: 2, other: 4 };

/** Whether tools keep what they compiled in this folder. It says nothing of what is installed, and may be stale. */
export function isCache(path: string): boolean {
  return CACHE.test(path);
}

/** Changes when any file under `paths` is added, removed or written to. Drops caches on the way. */
export async function stampDependencies(dir: string, paths: readonly string[]): Promise<string> {
  const hash = createHash('sha1');
  for (const top of paths) {
    await walk(join(dir, top), async (path, stats) => {
      const full = path ? `${top}/${path}` : top;
      if (isCache(full)) await removeTree(join(dir, full));
      else if (full.endsWith('/__pycache__')) return false;
      else if (!stats.isDirectory()) hash.update(`${full}\0${lookOf(stats)}\0`);
      return !stats.isDirectory() || !isCache(full);
    });
  }
  return hash.digest('hex');
}

/** How each entry under some paths looked at one moment. */
export class Inventory {
  private readonly looks = new Map<string, string>();

  private constructor(private readonly tops: readonly string[]) {}

  static async take(tops: readonly string[]): Promise<Inventory> {
    const inventory = new Inventory(tops);
    await inventory.visit(async (path, look) => Boolean(inventory.looks.set(path, look)));
    return inventory;
  }

  /** Removes what was added since. False if anything else has changed, which it cannot undo. */
  async restore(): Promise<boolean> {
    let intact = 0;
    await this.visit(async (path, look) => {
      if (this.looks.get(path) === look) intact += 1;
      else if (!this.looks.has(path)) await removeTree(path);
      return this.looks.has(path);
    });
    return intact === this.looks.size;
  }

  private async visit(see: (path: string, look: string) => Promise<boolean>): Promise<void> {
    for (const top of this.tops)
      await walk(top, (path, stats) =>
        // Python compiles a package when it is first imported, and checks that against the source.
        path.endsWith('/__pycache__') && path.includes('/site-packages/')
          ? false
          : see(join(top, path), stats.isDirectory() ? `${stats.mode}` : lookOf(stats)),
      );
  }
}

function lookOf({ size, ino, ctimeMs }: Stats): string {
  return `${size} ${ino} ${ctimeMs}`;
}

/** Changes when the user installs, removes or updates a package. It looks only at the upper levels. */
export async function stampSources(sources: readonly string[]): Promise<string> {
  const hash = createHash('sha1');
  for (const source of sources.filter(entryAt)) {
    const depth = source.endsWith('/node_modules') ? SOURCE_DEPTH.nodeModules : SOURCE_DEPTH.other;
    await walk(realpathSync(source), (path, stats) => {
      if (isCache(`${source}/${path}`) || path.endsWith('__pycache__')) return false;
      hash.update(`${source}/${path}\0${stats.ino} ${stats.isDirectory() ? stats.birthtimeMs : stats.mtimeMs}\0`);
      return path.split('/').length < depth;
    });
  }
  return hash.digest('hex');
}
