import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { BuildFolder } from './ecosystems/ecosystem.js';
import { digest, entryAt, isReachedPlainly, namesIn, removeTree } from './files.js';
import { stampDependencies } from './stamp.js';

/** What a build tool would have put in a folder that it made itself, so that neither git nor a backup takes it. */
const MARKS = { '.gitignore': '*\n', 'CACHEDIR.TAG': 'Signature: 8a477f597d28d172789f06886806bc55\n' };

interface Loan {
  folder: BuildFolder;
  store: string;
  /** The paths of each package, and how they looked. */
  packages: Map<string, { paths: string[]; stamp: string }>;
}

/**
 * Keeps other people's packages compiled. They are moved into the build folder for a worker or a check, and out again
 * before it is cleared. Nothing of the project's own code is kept, so no file's time decides what is compiled again.
 */
export class BuildCache {
  private loans: Loan[] = [];
  private takesNew = false;

  constructor(private readonly dir: string) {}

  /** What a worker compiles is never kept. */
  async lend(folders: readonly BuildFolder[], to: 'worker' | 'check'): Promise<void> {
    this.takesNew = to === 'check';
    const stores = new Map(folders.map((folder) => [digest([folder.dir, folder.settings]), folder]));
    for (const name of namesIn(this.dir)) if (!stores.has(name)) await removeTree(join(this.dir, name));
    for (const [name, folder] of stores) {
      if (entryAt(folder.dir)?.isDirectory() === false) continue;
      const loan: Loan = { folder, store: join(this.dir, name), packages: new Map() };
      const kept = await folder.packagesIn(loan.store);
      if (kept.size > 0 && mkdirSync(folder.dir, { recursive: true }))
        for (const [file, text] of Object.entries(MARKS)) writeFileSync(join(folder.dir, file), text);
      for (const [each, paths] of kept) {
        await move(paths, loan.store, folder.dir);
        loan.packages.set(each, { paths, stamp: await stampDependencies(folder.dir, paths) });
      }
      this.loans.push(loan);
    }
  }

  /** A package that was written to is dropped. */
  async takeBack(): Promise<void> {
    for (const loan of this.loans.splice(0)) {
      await removeTree(loan.store);
      // What cannot be read or moved is compiled again.
      await this.keep(loan).catch(() => removeTree(loan.store));
    }
  }

  private async keep({ folder, store, packages }: Loan): Promise<void> {
    const found = this.takesNew
      ? await folder.packagesIn(folder.dir)
      : new Map([...packages].map(([name, { paths }]) => [name, paths]));
    for (const [name, paths] of found) {
      const lent = packages.get(name);
      if (!lent || lent.stamp === (await stampDependencies(folder.dir, lent.paths)))
        await move(paths, folder.dir, store);
    }
  }
}

async function move(paths: readonly string[], from: string, to: string): Promise<void> {
  // A command may have left a link on the way, which leads out of its folders.
  const isPlain = (path: string): boolean =>
    [from, to].every((top) => isReachedPlainly('/', relative('/', join(top, path))));
  for (const path of paths.filter(isPlain)) {
    mkdirSync(dirname(join(to, path)), { recursive: true });
    await removeTree(join(to, path));
    renameSync(join(from, path), join(to, path));
  }
}
