import { posix } from 'node:path';

/** Those in one list lock the same manifest, each for another package manager. */
const RIVALS = [
  ['bun.lock', 'bun.lockb', 'npm-shrinkwrap.json', 'package-lock.json', 'pnpm-lock.yaml', 'yarn.lock'],
  ['pdm.lock', 'Pipfile.lock', 'poetry.lock', 'uv.lock'],
];
const LOCKFILES = new Set([...RIVALS.flat(), 'Cargo.lock', 'composer.lock', 'deno.lock', 'Gemfile.lock', 'go.sum']);

/** The paths at which other package managers keep what this lockfile holds. */
export function rivalsOf(path: string): string[] {
  const own = posix.basename(path);
  const names = RIVALS.find((list) => list.includes(own)) ?? [];
  return names.flatMap((name) => (name === own ? [] : posix.join(posix.dirname(path), name)));
}

export function isLockfile(path: string): boolean {
  return LOCKFILES.has(posix.basename(path));
}
