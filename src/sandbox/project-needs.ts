// What all commands of a project need of this machine. Finding it takes longer than a sandbox does to start.
import type { Environment } from '../system/process.js';
import { closedFolders, type Places } from './files.js';
import { follow, isUnder } from './mounts.js';
import { type PackageNeeds, packageNeeds } from './package-managers.js';
import { programsInCheckout, toolchainsOf } from './toolchains.js';
import { UsersCheckout } from './users-checkout.js';

/** So a user who mends a setting or installs a tool need not restart a host. */
const KEPT_MS = 10_000;

export interface ProjectNeeds extends PackageNeeds {
  toolchains: string[];
}

const known = new WeakMap<Environment, { key: string; until: number; needs: ProjectNeeds }>();

/** `written` is what the user's settings let a sandbox write. Nothing in there has a say. */
export function projectNeeds(env: Environment, places: Places, written: readonly string[]): ProjectNeeds {
  const { home, root, checkouts } = places;
  const key = JSON.stringify([root, written]);
  const last = known.get(env);
  if (last?.key === key && performance.now() < last.until) return last.needs;

  const closed = closedFolders(places);
  // A checkout may itself lie in a worktree, as when Troupe works on Troupe.
  const writable = [...closed.filter((each) => !isUnder(follow(root), each)), ...written.map((path) => follow(path))];
  const checkout = new UsersCheckout(root, env, writable);
  const packages = packageNeeds(env, home, checkout);
  const toolchains = [...toolchainsOf(env, home, checkout), ...packages.read.filter((path) => checkout.isUsers(path))];
  const read = programsInCheckout(toolchains, checkouts, checkout);
  const needs = {
    ...packages,
    toolchains: outermost(toolchains, [...packages.passing, home]),
    access: { ...packages.access, read },
  };
  known.set(env, { key, until: performance.now() + KEPT_MS, needs });
  return needs;
}

/** Each path costs every command some system calls, and most lie in another, or in /usr. `replaced` folders cover those. */
function outermost(paths: readonly string[], replaced: readonly string[]): string[] {
  const ways = [...new Set(paths)].map((path) => {
    const links = new Map<string, string>();
    return { path, real: follow(path, links), links: [...links.keys()] };
  });
  const folders = ['/usr', ...ways.map(({ real }) => real)];
  const covers = replaced.map((path) => follow(path));
  const isHad = (path: string): boolean =>
    folders.some(
      (folder) =>
        path !== folder &&
        isUnder(path, folder) &&
        !covers.some((cover) => isUnder(path, cover) && isUnder(cover, folder)),
    );
  return ways.flatMap(({ path, real, links }) => ([real, ...links].every(isHad) ? [] : path));
}
