import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { areAlike, digest, entryAt, namesIn, removeTree, textAt } from './files.js';
import { exactNames, Git, OWN_INDEX, operand } from './git.js';
import { respelt } from './letter-case.js';
import { breakPipes } from './pipes.js';
import { isWithin, listEntries, parentsOf, SUBMODULE_MODE, type TreeEntry } from './trees.js';

const OWN_FOLDER = '.task-manifest';
/** What an install leaves, though a project may not ignore it. */
export const INSTALLED = ['node_modules', '.venv', '__pycache__', '*.egg-info'];
/** As the weakest ignore rules, so that a project can still keep a fixture by one of these names. */
const NEVER_WORK = [...INSTALLED, `/${OWN_FOLDER}`];

/**
 * Fills and reads a folder through the user's git directory and an index of Troupe's own. So the user's ignore rules
 * and filters apply, new objects land in their store, and nothing in the folder's own `.git` is run.
 *
 * Names from git are kept as bytes, one in each character, since a file's name need not be UTF-8.
 */
export class Checkout {
  /** The folders of the user's from which its own `.git`, and those of its submodules, take objects. */
  readonly borrowed = new Set<string>();
  private readonly git: Git;

  constructor(
    readonly gitDir: string,
    readonly dir: string,
    readonly index: string,
    config: readonly string[] = [],
  ) {
    this.git = new Git(dir, {
      env: { GIT_DIR: gitDir, GIT_WORK_TREE: dir, GIT_INDEX_FILE: index },
      config: [...OWN_INDEX, 'core.safecrlf=false', ...config],
      whileSlow: () => breakPipes(dir),
    });
  }

  /** Makes the files those of `treeish`, as git writes them, and removes all else but the `kept` paths and `.git`. */
  async moveTo(treeish: string, kept: readonly string[]): Promise<TreeEntry[]> {
    const entries = await listEntries(new Git(this.gitDir, { env: { GIT_DIR: this.gitDir } }), treeish);
    try {
      await this.reset(treeish, entries, kept);
    } catch {
      // Whatever was done to the folder or its index, a new one is free of it.
      await Promise.all([this.dir, this.index].map(removeTree));
      await this.reset(treeish, entries, kept);
    }
    return entries;
  }

  /** The tree of the files as they stand. `unrecorded` paths are left out unless they are tracked. */
  async record(unrecorded: readonly string[]): Promise<string> {
    const rules = `${this.index}.ignore`;
    writeFileSync(rules, ignoreRules(unrecorded));
    await this.forgetRespelt();
    await this.trackForced(rules);
    return this.recordListed(['--others', '--exclude-standard', `--exclude-from=${rules}`], new Set(unrecorded));
  }

  /** The same without new files, which may be many and are not stored. */
  recordTracked(): Promise<string> {
    return this.recordListed([], new Set());
  }

  private async recordListed(listing: string[], left: ReadonlySet<string>): Promise<string> {
    await removeTree(`${this.index}.lock`);
    for (;;) {
      const listed = await this.list('-t', '--modified', ...listing);
      const names = listed
        .filter((line) => !line.startsWith('?') || !isWithin(decode(line.slice(2)), left))
        .map((line) => line.slice(2))
        .filter((name) => name.split('/')[0] !== OWN_FOLDER);
      const nested = names.filter((name) => name.endsWith('/'));
      // Git takes a nested repository for a plain folder once the index has an entry in it. This one has no file.
      if (nested.length > 0) await this.track(nested.map((folder) => `${folder}.troupe-placeholder`));
      else if (names.length === 0) return this.git.text(['write-tree']);
      else if (await this.stage(names, listed)) return this.git.text(['write-tree']);
    }
  }

  /** Whether the files are those of `commit`, `unrecorded` paths aside. */
  async holds(commit: string, unrecorded: readonly string[]): Promise<boolean> {
    if (!(await this.git.attempt(['read-tree', '--reset', operand(commit)])).ok) return false;
    return (await this.record(unrecorded)) === (await this.git.text(['rev-parse', `${commit}^{tree}`]));
  }

  /** From now on the submodule at `path` is recorded as plain files. */
  async dissolve(path: string): Promise<void> {
    await this.forget([path]);
  }

  async submodulesOf(tree: string): Promise<TreeEntry[]> {
    if (!entryAt(join(this.dir, '.gitmodules'))) return [];
    return (await listEntries(this.git, tree)).filter(({ mode }) => mode === SUBMODULE_MODE);
  }

  /** Files that git does not track. An ignored folder stands for all that it holds. */
  async untracked(): Promise<string[]> {
    const lists = await Promise.all([
      this.list('--others', '--exclude-standard', ...NEVER_WORK.map((rule) => `--exclude=${rule}`)),
      this.list('--others', '--exclude-standard', '--ignored', '--directory'),
    ]);
    return lists.flat().map((name) => decode(name).replace(/\/$/, ''));
  }

  /** The outermost paths that the index lacks, whether they are ignored or not. */
  async unindexed(): Promise<string[]> {
    return (await this.list('--others', '--directory')).map((name) => decode(name).replace(/\/$/, ''));
  }

  private async reset(treeish: string, entries: readonly TreeEntry[], kept: readonly string[]): Promise<void> {
    await this.ensureFolder();
    await removeTree(`${this.index}.lock`);
    await this.write(treeish, entries);
    // Git sees neither a folder's mode nor a `.git` that was made in a tracked folder.
    for (const folder of new Set(['', ...entries.flatMap((entry) => parentsOf(entry.path))])) {
      const path = join(this.dir, folder);
      const stats = entryAt(path);
      if (stats?.isDirectory() && (stats.mode & 0o700) !== 0o700) chmodSync(path, stats.mode | 0o700);
      if (folder && stats?.isDirectory()) await removeTree(join(path, '.git'));
    }
    await this.removeUntracked(kept);
    const [misspelt] = respelt(
      this.dir,
      entries.map(({ path }) => path),
    );
    if (misspelt) throw new Error(`${misspelt} has other capitals in ${this.dir}.`);
  }

  /**
   * Git leaves a file alone if it would be stored as the same object, though its line endings or mode may not be what
   * a checkout gives. So it is made to forget each file that was touched since it last wrote, and all of them when the
   * attributes change.
   */
  private async write(treeish: string, entries: readonly TreeEntry[]): Promise<void> {
    const mark = `${this.index}.written`;
    const attributes = digest(entries.filter(({ path }) => basename(path) === '.gitattributes'));
    const writtenAt = textAt(mark) === attributes ? entryAt(mark)?.mtimeMs : undefined;
    if (writtenAt === undefined) await removeTree(this.index);
    const touched = entries.filter(
      ({ path, mode }) =>
        writtenAt && mode !== SUBMODULE_MODE && (entryAt(join(this.dir, path))?.ctimeMs ?? 0) > writtenAt,
    );
    await this.forget(touched.map(({ path }) => path));
    await this.git.bytes(['read-tree', '--reset', '-u', operand(treeish)]);
    writeFileSync(mark, attributes);
  }

  private async removeUntracked(kept: readonly string[]): Promise<void> {
    const keptPaths = new Set(kept);
    const keptParents = new Set(kept.flatMap(parentsOf));
    const remove = async (name: string): Promise<void> => {
      const path = pathIn(this.dir, name);
      if (keptPaths.has(decode(name))) return;
      if (!keptParents.has(decode(name)) || !entryAt(path)?.isDirectory()) return removeTree(path);
      for (const child of namesIn(path.toString())) await remove(`${name}/${Buffer.from(child).toString('latin1')}`);
    };
    for (const name of await this.list('--others', '--directory')) await remove(name.replace(/\/$/, ''));
  }

  /** False if it must be looked at again: files under what was a tracked file or link show only once that is gone. */
  private async stage(names: string[], listed: string[]): Promise<boolean> {
    const tracked = new Set(listed.filter((line) => !line.startsWith('?')).map((line) => line.slice(2)));
    const replaced: string[] = [];
    for (const name of names) if (tracked.has(name) && (await this.isReplaced(decode(name)))) replaced.push(name);
    if (replaced.length > 0) {
      await this.git.bytes(['update-index', '--force-remove', '-z', '--stdin'], { input: nulTerminated(replaced) });
      return false;
    }
    const untouched = await this.untouched(names.filter((name) => tracked.has(name)));
    const input = nulTerminated(names.filter((name) => !untouched.has(name)));
    await this.git.bytes(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { input });
    return true;
  }

  /**
   * Those that are just as a checkout writes them. Git calls one modified if it was committed against its attributes,
   * such as with CRLF under `text` or whole under LFS.
   */
  private async untouched(names: string[]): Promise<Set<string>> {
    const files = names.filter((name) => entryAt(pathIn(this.dir, name))?.isFile());
    const same = new Set<string>();
    if (files.length === 0) return same;
    const fresh = `${this.index}.fresh`;
    await removeTree(fresh);
    // A file that cannot be written again counts as changed.
    await this.git.attempt(['checkout-index', `--prefix=${fresh}/`, '-z', '--stdin'], {
      input: nulTerminated(files),
    });
    for (const name of files) if (await areAlike(pathIn(this.dir, name), pathIn(fresh, name))) same.add(name);
    await removeTree(fresh);
    return same;
  }

  /** Whether a tracked file has become a folder, or a folder above it has become a link. */
  private async isReplaced(path: string): Promise<boolean> {
    if (parentsOf(path).some((parent) => entryAt(join(this.dir, parent))?.isSymbolicLink())) return true;
    if (!entryAt(join(this.dir, path))?.isDirectory()) return false;
    const [entry] = await this.list('--stage', '--', path);
    return !entry?.startsWith(SUBMODULE_MODE);
  }

  /** An ignored file is work all the same if the worker had git track it, by `git mv` or `git add -f`. */
  private async trackForced(ownRules: string): Promise<void> {
    const env = { GIT_DIR: this.gitDir, GIT_WORK_TREE: this.dir, GIT_INDEX_FILE: join(this.dir, '.git', 'index') };
    const matching = async (rules: string): Promise<string[]> => {
      const query = ['ls-files', '-z', '--cached', '--ignored', rules];
      return exactNames(
        (await new Git(this.dir, { env, config: OWN_INDEX, whileSlow: () => breakPipes(this.dir) }).attempt(query))
          .stdout,
      );
    };
    const ignored = await matching('--exclude-standard');
    if (ignored.length === 0) return;
    const settled = new Set([...(await this.list('--cached')), ...(await matching(`--exclude-from=${ownRules}`))]);
    const forced = ignored.filter((name) => !settled.has(name));
    if (forced.length > 0) await this.track(forced);
  }

  /** Once the old spelling is out of the index, git finds the new one as a new file. */
  private async forgetRespelt(): Promise<void> {
    await removeTree(`${this.index}.lock`);
    await this.forget(respelt(this.dir, (await this.list('--cached')).map(decode)));
  }

  private async forget(paths: readonly string[]): Promise<void> {
    const input = paths.map((path) => `${path}\0`).join('');
    if (input) await this.git.bytes(['update-index', '--force-remove', '-z', '--stdin'], { input });
  }

  /** Enters each as an empty file, so that git reports what is really there. */
  private async track(names: string[]): Promise<void> {
    const empty = await this.git.text(['hash-object', '-w', '--stdin']);
    const input = nulTerminated(names.map((name) => `100644 ${empty}\t${name}`));
    await this.git.bytes(['update-index', '-z', '--index-info'], { input });
  }

  private async ensureFolder(): Promise<void> {
    if (entryAt(this.dir)?.isDirectory()) return;
    await removeTree(this.dir);
    mkdirSync(this.dir, { recursive: true });
  }

  private async list(...options: string[]): Promise<string[]> {
    return exactNames(await this.git.bytes(['ls-files', '-z', ...options]));
  }
}

/** The text of an ignore file for dependencies and the given paths. */
export function ignoreRules(paths: readonly string[]): string {
  const exact = paths.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}`);
  return `${[...NEVER_WORK, ...exact].join('\n')}\n`;
}

function pathIn(dir: string, name: string): Buffer {
  return Buffer.concat([Buffer.from(`${dir}/`), Buffer.from(name, 'latin1')]);
}

function decode(name: string): string {
  return Buffer.from(name, 'latin1').toString();
}

function nulTerminated(names: string[]): Buffer {
  return Buffer.from(names.map((name) => `${name}\0`).join(''), 'latin1');
}
