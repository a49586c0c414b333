// What the user's checkout has, or has beside it, that a worktree lacks.
import { basename, dirname, join } from 'node:path';
import { BUILT, listUntracked } from './copied-files.js';
import { namesIn, walk } from './files.js';
import { Git } from './git.js';
import { listEntries, SUBMODULE_MODE } from './trees.js';

/** Dependencies come by another way, and no check should need a cache or an editor's files. */
const NEEDLESS =
  /^(node_modules|\.?venv|target|__pycache__|.*\.(egg-info|log|pyc|swp)|\..*cache|\.(tox|nox|gradle|idea|vscode|DS_Store|task-manifest|claude|codex|gemini|opencode)|troupe\.yaml)$/;
/** A check that read one of these could reach what is not there to be tested on. */
const LIVE = /(^|[._-])(prod|production|staging|live)([._-]|$)/i;
/** In a build's folder, `production` only says how it was built. */
const BUNDLE = /\.([cm]?js|css|map)$/;
const MOST_FILES = 5000;
const MOST_BYTES = 200 * 2 ** 20;

/** The untracked files and folders, ignored or not, as far as they are small enough to copy together. */
export async function untrackedIn(root: string): Promise<string[]> {
  const listed = await listUntracked(root, '--directory', '--no-empty-directory');
  const room = { files: MOST_FILES, bytes: MOST_BYTES };
  const paths: string[] = [];
  for (const path of listed) {
    if (NEEDLESS.test(basename(path)) || LIVE.test(basename(path))) continue;
    const left = { ...room };
    const fits = (): boolean => left.files >= 0 && left.bytes >= 0;
    let holdsLive = false;
    const measured = walk(join(root, path), (inside, { size }) => {
      holdsLive ||= LIVE.test(basename(inside)) && !(BUILT.test(path) && BUNDLE.test(inside));
      Object.assign(left, { files: left.files - 1, bytes: left.bytes - size });
      return fits();
    });
    if (!(await measured.then(fits, () => false))) continue;
    if (holdsLive) {
      // The loop comes to these in their turn.
      listed.push(...namesIn(join(root, path)).map((name) => `${path}/${name}`));
      continue;
    }
    Object.assign(room, left);
    paths.push(path);
  }
  return paths;
}

/** What lies beside the checkout and is named in a text, from the worktree `dir`, as a path such as `../data`. */
export function siblingsNamed(text: string, root: string, dir: string): string[] {
  const named = new Set(
    [...text.replaceAll(`${dirname(dir)}/`, '../').matchAll(/\.\.\/([\w@+.-]*\w)/g)].map(([, name]) => name),
  );
  const own = [basename(root), basename(dir)];
  return namesIn(dirname(root)).flatMap((name) => (named.has(name) && !own.includes(name) ? `../${name}` : []));
}

/** The submodules that the user has not fetched, and that are therefore empty in a worktree too. */
export async function emptySubmodules(root: string): Promise<string[]> {
  const entries = await listEntries(new Git(root), 'HEAD');
  return entries.flatMap(({ mode, path }) =>
    mode === SUBMODULE_MODE && namesIn(join(root, path)).length === 0 ? path : [],
  );
}

/** Those of the paths that git ignores in the checkout, whether they exist or not. */
export async function ignoredAmong(root: string, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const { stdout } = await new Git(root).attempt(['check-ignore', '-z', '--stdin'], {
    input: paths.map((path) => `${path}\0`).join(''),
    env: { GIT_LITERAL_PATHSPECS: '0' },
  });
  return stdout.toString().split('\0').slice(0, -1);
}
