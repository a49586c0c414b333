import { copyFileSync, mkdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Checkout, ignoreRules } from './checkout.js';
import { removeTree, textAt } from './files.js';
import { Git, OWN_INDEX } from './git.js';

/** What a private repository takes over from the user's, as the text of its files. */
export interface Inheritance {
  config: string;
  /** Builds that take their version from `git describe` need them. */
  tags: string;
}

/** Not remotes, hooks or anything else through which a worker's git would reach the user's. */
const INHERITED =
  '^(core\\.(attributesfile|autocrlf|eol|excludesfile|filemode|ignorecase|precomposeunicode|symlinks)' +
  '|extensions\\.objectformat|filter\\..*|user\\.(name|email))$';

export async function readInheritance(gitDir: string): Promise<Inheritance> {
  const git = new Git(gitDir, { env: { GIT_DIR: gitDir } });
  const [settings, tags] = await Promise.all([
    git.attempt(['config', '-z', '--get-regexp', INHERITED]),
    git.bytes(['for-each-ref', '--format=%(objectname) %(refname)', 'refs/tags']),
  ]);
  const records = [
    'core.repositoryformatversion\n1',
    'user.name\nTroupe',
    'user.email\ntroupe@localhost',
    ...settings.stdout.toString().split('\0').filter(Boolean),
    'commit.gpgsign\nfalse',
    'tag.gpgsign\nfalse',
    'core.hooksPath\n/dev/null',
    'core.fsmonitor\nfalse',
    'gc.auto\n0',
  ];
  return { config: records.map(configEntry).join(''), tags: tags.toString() };
}

/** Gives a checkout a new `.git` for a worker's own commands. It borrows the user's objects, and shares nothing else. */
export async function makePrivateGit(
  checkout: Checkout,
  state: { head: string; isChanged: boolean; unrecorded: readonly string[]; inheritance: Inheritance },
): Promise<void> {
  const own = join(checkout.dir, '.git');
  const users = (path: string): string | undefined => textAt(join(checkout.gitDir, path));
  const files = {
    HEAD: `${state.head}\n`,
    config: state.inheritance.config,
    'packed-refs': state.inheritance.tags,
    shallow: users('shallow'),
    'objects/info/alternates': `${join(checkout.gitDir, 'objects')}\n`,
    'info/attributes': users('info/attributes'),
    'info/exclude': `${users('info/exclude') ?? ''}\n${ignoreRules(state.unrecorded)}`,
  };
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
