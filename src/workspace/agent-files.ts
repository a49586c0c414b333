// What agent programs read in a project and git often does not track: the user's own rules and instructions.

import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf, TroupeError } from '../common/errors.js';
import { printable } from '../common/printable.js';
import { isFree, listUntracked } from './copied-files.js';
import { namesIn, walk } from './files.js';
import { type CopyOptions, copyRelocated } from './relocate.js';

/** Every agent gets them all, since the programs read each other's, and a `command` may start any of them. */
const LOOSE = /^((CLAUDE|AGENTS|GEMINI)(\.local|\.override)?\.md|\.geminiignore|opencode\.jsonc?)$/;
/** By name, since such a folder may also hold a login, sessions and other worktrees. A hook's script is a rule too. */
const IN_FOLDERS = new Map([
  ['.claude', /^(settings(\.local)?\.json|rules|hooks|scripts|skills|.*\.(md|sh|py|[cm]?[jt]s))$/],
  ['.codex', /^(config\.toml|hooks\.json|rules|hooks|scripts|skills|.*\.(md|sh|py|[cm]?[jt]s))$/],
  ['.gemini', /^(settings\.json|\.env|policies|hooks|scripts|skills|.*\.(md|sh|py|[cm]?[jt]s))$/],
  ['.opencode', /^(opencode\.jsonc?|agents?|plugins?|rules|skills?|.*\.md)$/],
  ['.agents', /^skills$/],
]);
const NEEDLESS = /(^|\/)(node_modules|\.venv|\.git)$/;
/** In a sandbox, Gemini CLI alone gets its variables. */
const WITH_KEYS = /(^|\/)\.gemini\/\.env$/;

/** Copies those that the checkout `root` has, and the worktree `dir` has not. Resolves with their paths. */
export async function copyAgentFiles(
  root: string,
  dir: string,
  signal: AbortSignal,
  isSandboxed = false,
): Promise<string[]> {
  const options: CopyOptions = { moves: [[root, dir]], signal, skips: (path) => NEEDLESS.test(path) };
  const untracked = await listUntracked(root, '--directory');
  const copied: string[] = [];
  for (const top of untracked.flatMap((path) => wantedIn(root, path))) {
    // File by file, so that what a task adds beside them is still its work.
    await walk(join(root, top), async (inner, stats) => {
      const path = join(top, inner);
      if (NEEDLESS.test(path) || (isSandboxed && WITH_KEYS.test(path))) return false;
      if (stats.isDirectory() || !existsSync(join(root, path)) || !isFree(dir, path)) return true;
      await copyRelocated(join(root, path), join(dir, path), options);
      copied.push(path);
      return true;
    }).catch((error: unknown) => {
      signal.throwIfAborted();
      const message = `An agent must follow your ${top}, which could not be copied: ${messageOf(error)}\nMake it readable, or remove it.`;
      throw new TroupeError('no-worktree', printable(message), { cause: error });
    });
  }
  return copied;
}

function wantedIn(root: string, path: string): string[] {
  const names = path.split('/');
  const at = names.findIndex((name) => IN_FOLDERS.has(name));
  const wanted = IN_FOLDERS.get(names[at] ?? '');
  if (!wanted) return LOOSE.test(basename(path)) ? [path] : [];
  const child = names[at + 1];
  if (child !== undefined) return wanted.test(child) ? [path] : [];
  return namesIn(join(root, path)).flatMap((name) => (wanted.test(name) ? `${path}/${name}` : []));
}
