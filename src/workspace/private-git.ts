import { copyFileSync, mkdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type Checkout, ignoreRules } from './checkout.js';
import { removeTree, textAt } from './files.js';
import { Git, OWN_INDEX } from './git.js';

/** What a private repository takes over from the user's, as the text of its files. */
export interface Inheritance {
  config: string;
  /** Tags, for builds that take their version from `git describe`, and branches, for checks that compare with one. */
  refs: string;
}

interface PrivateState {
  head: string;
  isChanged: boolean;
  unrecorded: readonly string[];
  inheritance: Inheritance;
  isForChecks?: boolean;
}

/** Not remotes, hooks or anything else through which a worker's git would reach the user's. */
const INHERITED =
  '^(core\\.(attributesfile|autocrlf|eol|excludesfile|filemode|ignorecase|precomposeunicode|symlinks)' +
  '|extensions\\.objectformat|filter\\..*|user\\.(name|email))$';

export async function readInheritance(gitDir: string): Promise<Inheritance> {
  const git = new Git(gitDir, { env: { GIT_DIR: gitDir } });
  const [settings, refs] = await Promise.all([
    git.attempt(['config', '-z', '--get-regexp', INHERITED]),
    git.text(['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/remotes', 'refs/tags']),
  ]);
  const records = [
    'core.repositoryformatversion\n1',
    'user.name\nTroupe',
    'user.email\ntroupe@localhost',
    ...settings.stdout.toString().split('\0').filter(Boolean),
    'commit.gpgsign\nfalse',
    'tag.gpgsign\nfalse',
    'core.hooksPath\n/dev/null',
    ...git.hookSwitches().map((key) => `${key}\nfalse`),
    'core.fsmonitor\nfalse',
    'gc.auto\n0',
  ];
  return { config: records.map(configEntry).join(''), refs: packed(refs.split('\n')) };
}

/** Without the branches of runs. In a repository with no `origin`, its branches go by that name too, as in a clone. */
function packed(lines: string[]): string {
  const refs = lines.filter((line) => line && !line.includes(' refs/heads/troupe/'));
  const branches = refs.filter((line) => line.includes(' refs/heads/'));
  const hasOrigin = refs.some((line) => line.includes(' refs/remotes/origin'));
  const cloned = hasOrigin ? [] : branches.map((line) => line.replace(' refs/heads/', ' refs/remotes/origin/'));
  return [...refs, ...cloned].map((line) => `${line}\n`).join('');
}

/** How a clone would write line endings: it has the user's settings, and not those of their repository. */
export async function lineEndingsOfClone(gitDir: string): Promise<string[]> {
  const query = ['config', '--show-scope', '--get-regexp', '^core\\.(autocrlf|eol)$'];
  const { stdout } = await new Git(gitDir, { env: { GIT_DIR: gitDir } }).attempt(query);
  const inherited = [...stdout.toString().matchAll(/^(?!local|worktree)\w+\t(\S+) ?(.*)$/gm)];
  return ['core.autocrlf=false', 'core.eol=native', ...inherited.map(([, key, value]) => `${key}=${value || true}`)];
}

/** Gives a checkout a new `.git` for a worker's own commands. It borrows the user's objects, and shares nothing else. */
export async function makePrivateGit(checkout: Checkout, state: PrivateState): Promise<void> {
  const own = join(checkout.dir, '.git');
  const users = (path: string): string | undefined => textAt(join(checkout.gitDir, path));
  const { refs } = state.inheritance;
  const files = {
    HEAD: `${state.head}\n`,
    config: state.inheritance.config,
    // A worker can name each of the user's branches, and still make one of its own by that name.
    'packed-refs': state.isForChecks ? refs : refs.replaceAll(' refs/heads/', ' refs/remotes/'),
    shallow: users('shallow'),
    'objects/info/alternates': `${join(checkout.gitDir, 'objects')}\n`,
    'info/attributes': users('info/attributes'),
    'info/exclude': `${users('info/exclude') ?? ''}\n${ignoreRules(state.unrecorded)}`,
  };
  for (const folder of [...objectsFrom(join(checkout.gitDir, 'objects')), join(checkout.gitDir, 'lfs/objects')])
    checkout.borrowed.add(folder);
  await removeTree(own);
  mkdirSync(join(own, 'refs'), { recursive: true });
  for (const [path, text] of Object.entries(files)) {
    if (!text) continue;
    mkdirSync(dirname(join(own, path)), { recursive: true });
    writeFileSync(join(own, path), text);
  }
  const index = join(own, 'index');
  copyFileSync(checkout.index, index);
  // Git trusts only entries that are older than their index.
  const { atime, mtime } = statSync(checkout.index);
  utimesSync(index, atime, mtime);
  if (state.isChanged) {
    await new Git(checkout.dir, { config: OWN_INDEX }).bytes(['read-tree', '--reset', state.head]);
  }
}

/** The folder, and those that it borrows from in its turn, as deep as git follows them. */
function objectsFrom(folder: string, depth = 5): string[] {
  const lines = (depth > 0 && textAt(join(folder, 'info/alternates'))?.split('\n')) || [];
  return [
    folder,
    ...lines.filter((line) => /^[^#]/.test(line)).flatMap((line) => objectsFrom(resolve(folder, line), depth - 1)),
  ];
}

/** From a record of `git config -z`: the key, then a line break and the value, if there is one. */
function configEntry(record: string): string {
  const [key = '', ...lines] = record.split('\n');
  const [section, ...rest] = key.split('.');
  const name = rest.pop();
  const header = rest.length > 0 ? `${section} ${quoted(rest.join('.'))}` : section;
  return `[${header}]\n\t${name} = ${quoted(lines.length > 0 ? lines.join('\n') : 'true')}\n`;
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}
