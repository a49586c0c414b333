// Which files one command has.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Access } from '../common/access.js';
import { digest } from '../common/slug.js';
import { SETTINGS_FILE } from '../contract/settings.js';
import { cacheDir } from '../system/cache.js';
import { makeFolder } from '../system/folders.js';
import type { StandIn } from '../system/process.js';
import { type Cache, cacheMount } from './caches.js';
import { follow, isMachines, isUnder, type Mount, Mounts, statOf } from './mounts.js';
import { systemMounts } from './system-files.js';

/** The user's has their logins. A test that makes a repository needs a name all the same. */
const GIT_SETTINGS = '[user]\n\tname = Troupe\n\temail = troupe@localhost\n';

/** Where a team is on this machine. */
export interface Places {
  home: string;
  root: string;
  /** The user's checkouts and git directory. */
  checkouts: readonly string[];
  stateDir: string;
  /** The files with which this host logs in to a shared server. */
  logins: readonly string[];
}

export interface Wanted {
  /** A folder that is this command's alone, for its home and its temporary files. */
  own: string;
  /** Each kind of command has caches of its own, so that a worker cannot change what a check is given. */
  cachesOf: 'workers' | 'checks';
  caches: readonly Cache[];
  passing: readonly string[];
  lent: Record<string, string>;
  /** Files of settings, by path, with the text that they have here. */
  settings: ReadonlyMap<string, string>;
  toolchains: readonly string[];
  /** Files that stay closed in a folder that is open, unless the user's settings name them, or their own folder. */
  forgeLogins: readonly string[];
  standIns?: readonly StandIn[];
  /** What Troupe grants, and what the user's settings do. */
  granted: Access;
  widened: Access;
}

export function cachesDir({ stateDir }: Pick<Places, 'stateDir'>): string {
  return join(cacheDir(), 'sandbox', digest(stateDir, 12));
}

/** The team's store with its secret, and every worktree. */
export function closedFolders({ stateDir, logins }: Places): string[] {
  return [stateDir, ...logins, cacheDir()].map((path) => follow(path));
}

/** Paths as the settings have them. */
export function resolved({ home, root }: Places, paths: readonly string[] = []): string[] {
  return paths.map((path) => path.replace(/^~(?=\/|$)/, () => home)).map((path) => resolve(root, path));
}

/** Makes the folders that are to be mounted. */
export function mountsFor(places: Places, wanted: Wanted): Mounts {
  const { home } = places;
  const { own, granted, widened } = wanted;
  const closed = closedFolders(places);
  // A repository of dotfiles is the home folder, which has its replacement.
  const checkouts = places.checkouts.map((path) => follow(path)).filter((path) => !isUnder(follow(home), path));
  const outside = (folders: string[]) => (path: string) => !folders.some((folder) => isUnder(follow(path), folder));
  const as = (kind: 'read' | 'write' | 'hide', paths: readonly string[] = []): Mount[] =>
    paths.map((path) => ({ kind, path }));
  const folder = (path: string, by: string): Mount => {
    mkdirSync(by, { recursive: true, mode: 0o700 });
    return { kind: 'replace', path, by };
  };
  const file = ([path, text]: [string, string], index: number): Mount => {
    const by = join(own, `settings-${index}`);
    writeFileSync(by, text);
    return { kind: 'replace', path, by, readOnly: true };
  };
  const writable = resolved(places, widened.write);
  // It has these already, and a command could swap a folder on their way for a link.
  const isNested = (path: string): boolean =>
    writable.some((other) => {
      const isHiddenBetween = checkouts.some((each) => isUnder(path, each) && !isUnder(other, each));
      return other !== path && isUnder(path, other) && !isHiddenBetween;
    });
  const [read = [], write = []] = [resolved(places, widened.read), writable].map((paths) =>
    paths.filter((path) => !isNested(path)).filter(outside(closed)),
  );
  const settingsFile = join(places.root, SETTINGS_FILE);
  const guarded = write.some((path) => isUnder(follow(settingsFile), follow(path))) ? [settingsFile] : [];
  for (const path of write) if (!statOf(path)) makeFolder(path);

  const usual: Mount[] = [
    ...systemMounts(),
    ...wanted.passing.map((path, index) => folder(path, join(own, `passing-${index}`))),
    ...as('read', wanted.toolchains.filter(outside([...closed, ...checkouts]))),
    folder('/tmp', join(own, 'tmp')),
    ...(home === '/' ? [] : [folder(home, join(own, 'home'))]),
    ...Object.entries(wanted.lent).map(([path, by]): Mount => ({ kind: 'replace', path, by, readOnly: true })),
    ...[...new Map([[join(home, '.gitconfig'), GIT_SETTINGS], ...wanted.settings])].map(file),
  ];
  const last: Mount[] = [
    ...as('hide', [...checkouts, ...closed]),
    ...as('read', [...read, ...(granted.read ?? [])]),
    ...as('write', [...write, ...(granted.write ?? [])]),
    ...as('read', guarded),
    ...(wanted.standIns ?? []).map((standIn): Mount => ({ kind: 'replace', ...standIn })),
  ];
  // Another sandbox could swap a mount point in a cache for a link.
  const points = [...usual, ...wanted.caches, ...last].map(({ path }) => follow(path));
  const isLeaf = (real: string): boolean => !points.some((point) => point !== real && isUnder(point, real));
  const caches = wanted.caches
    .filter(({ path }) => isLeaf(follow(path)))
    .map((cache) => cacheMount(join(cachesDir(places), wanted.cachesOf), cache));
  const all = [...usual, ...caches, ...last];
  const mounts = new Mounts(all);
  const named = [...read, ...write].map((path) => follow(path)).filter((path) => path !== follow(home));
  const exposed = wanted.forgeLogins
    .map((path) => follow(path))
    .filter((path) => isMachines(mounts.at(path)) && !named.includes(path) && !named.includes(dirname(path)));
  return exposed.length > 0 ? new Mounts([...all, ...as('hide', exposed)]) : mounts;
}
