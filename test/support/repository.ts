import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { scratch } from './scratch.js';

/** A scratch repository on the branch `main`, with one commit that holds `files` (the ignored ones aside). */
export function makeRepository(files: Record<string, string | Buffer> = {}) {
  const dir = scratch(files);
  git(dir, 'init', '--quiet', '--initial-branch=main');
  commitAll(dir, 'Start');
  return dir;
}

/** Commits the files as they stand, and returns the commit. */
export function commitAll(dir: string, message = 'Change') {
  git(dir, 'add', '--all');
  git(dir, 'commit', '--quiet', '--allow-empty', '--message', message);
  return git(dir, 'rev-parse', 'HEAD');
}

/** Runs git without the machine's configuration. */
export function git(dir: string, ...args: string[]) {
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_AUTHOR_NAME: 'Test',
    GIT_AUTHOR_EMAIL: 'test@example.com',
    GIT_COMMITTER_NAME: 'Test',
    GIT_COMMITTER_EMAIL: 'test@example.com',
  };
  return execFileSync('git', args, { cwd: dir, env, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 }).trim();
}

/** All that Troupe promises to leave alone, as a value to compare before and after. */
export function fingerprint(dir: string) {
  const paths = git(dir, 'rev-parse', '--path-format=absolute', '--git-dir', '--git-common-dir');
  const [gitDir, commonDir] = paths.split('\n');
  return {
    files: describe(dir, ['.git', '.task-manifest']),
    index: describe(join(gitDir, 'index')),
    head: readFileSync(join(gitDir, 'HEAD'), 'utf8'),
    stash: git(dir, 'stash', 'list', '--format=%H %gs'),
    hooks: describe(join(commonDir, 'hooks')),
    config: readFileSync(join(commonDir, 'config'), 'utf8'),
    worktrees: existsSync(join(commonDir, 'worktrees')) ? readdirSync(join(commonDir, 'worktrees')) : [],
    branches: git(dir, 'for-each-ref', '--format=%(refname) %(objectname)', 'refs/heads', 'refs/tags')
      .split('\n')
      .filter((line) => !line.startsWith('refs/heads/troupe/')),
  };
}

/** Holds a checkout to its present fingerprint. */
export function checkoutGuard(dir: string) {
  const look = () => existsSync(dir) && fingerprint(dir);
  let before = look();
  const assert = () => expect(look()).toEqual(before);
  return {
    assert,
    /** For a change that the test means to make: all before it and all after it is still guarded. */
    async allow<T>(change: () => T | Promise<T>) {
      assert();
      const result = await change();
      before = look();
      return result;
    },
  };
}

function describe(path: string, except: string[] = []): unknown {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return null;
  if (stats.isSymbolicLink()) return `-> ${readlinkSync(path)}`;
  if (stats.isFile()) return `${stats.mode.toString(8)} ${createHash('sha1').update(readFileSync(path)).digest('hex')}`;
  if (!stats.isDirectory()) return 'special';
  const names = readdirSync(path).filter((name) => !except.includes(name));
  return Object.fromEntries(names.map((name) => [name, describe(join(path, name), ['.git'])]));
}
