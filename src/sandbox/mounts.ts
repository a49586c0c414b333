// The files that a sandbox has. It begins with none, and a deeper mount wins over one above it.
import { lstatSync, readlinkSync, rmSync, type Stats } from 'node:fs';
import { dirname, join, relative } from 'node:path';

export type Mount =
  /** The machine's own file or folder, or an empty one that cannot be written. */
  | { kind: 'read' | 'write' | 'hide'; path: string }
  /** A folder of Troupe's, in the place of the machine's. */
  | { kind: 'replace'; path: string; by: string; readOnly?: boolean };

const MOST_LINKS = 40;
/** Root could change the kernel's settings by its user id alone. */
const OWN_SYSTEM = ['--dev', '/dev', '--proc', '/proc', '--ro-bind', '/proc/sys', '/proc/sys'];

export function isUnder(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);
}

/** Undefined also for what this user may not look at. */
export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

let targets: Map<string, string | undefined> | undefined;

/** While `use` runs, `follow` looks at each path once. One command's mounts lead through the same folders hundreds of times. */
export function lookingOnce<T>(use: () => T): T {
  targets = new Map();
  try {
    return use();
  } finally {
    targets = undefined;
  }
}

function targetOf(path: string): string | undefined {
  if (targets?.has(path)) return targets.get(path);
  const target = statOf(path)?.isSymbolicLink() ? readlinkSync(path) : undefined;
  targets?.set(path, target);
  return target;
}

/** Where a path leads, though its end may not exist. The links on the way are added to `links`. */
export function follow(path: string, links = new Map<string, string>()): string {
  const ahead = path.split('/');
  let reached = '/';
  for (let followed = 0; ahead.length > 0; ) {
    const next = join(reached, ahead.shift() ?? '');
    const target = targetOf(next);
    if (target !== undefined && followed++ < MOST_LINKS) {
      links.set(next, target);
      ahead.unshift(...target.split('/'));
      if (target.startsWith('/')) reached = '/';
    } else reached = next;
  }
  return reached;
}

/** Each file is mounted under its real path alone, and links are made again, so that no second spelling passes a `hide`. */
export class Mounts {
  private readonly byPath = new Map<string, Mount>();
  private readonly links = new Map<string, string>();

  /** Of two for one path, the later wins. */
  constructor(wanted: readonly Mount[]) {
    const fences = wanted
      .filter(({ kind }) => kind === 'write' || kind === 'hide')
      .map(({ kind, path }) => ({ kind, path: follow(path) }))
      .sort((a, b) => b.path.length - a.path.length);
    // A command may have made it, to choose what the next one is given.
    const isWritable = (link: string): boolean => fences.find(({ path }) => isUnder(link, path))?.kind === 'write';
    for (const mount of wanted) {
      const links = new Map<string, string>();
      const path = follow(mount.path, links);
      if (mount.kind !== 'replace' && !statOf(path)) continue;
      if (mount.kind !== 'hide' && [...links.keys()].some(isWritable)) continue;
      this.byPath.set(path, { ...mount, path });
      if (mount.kind !== 'hide') for (const [at, target] of links) this.links.set(at, target);
    }
    for (const mount of this.inOrder()) if (this.isNeedless(mount)) this.byPath.delete(mount.path);
  }

  /** The mount that decides what is at a real path. */
  at(path: string): Mount | undefined {
    return this.byPath.get(path) ?? this.above(path);
  }

  /** As bubblewrap's arguments. */
  toArguments(): string[] {
    const mounts = this.inOrder();
    const links = [...this.links].filter(([at]) => !isMachines(this.above(at)));
    for (const path of [...this.byPath.keys(), ...this.links.keys()]) this.clearWayTo(path);
    const emptied = mounts.filter(({ kind, path }) => kind === 'hide' && statOf(path)?.isDirectory());
    const argumentsOf = (mount: Mount): string[] => {
      if (mount.kind === 'replace') return [mount.readOnly ? '--ro-bind' : '--bind', mount.by, mount.path];
      if (mount.kind === 'write' && isUnder(mount.path, '/dev')) return ['--dev-bind', mount.path, mount.path];
      if (mount.kind !== 'hide') return [mount.kind === 'read' ? '--ro-bind' : '--bind', mount.path, mount.path];
      return emptied.includes(mount) ? ['--tmpfs', mount.path] : ['--ro-bind', '/dev/null', mount.path];
    };
    return [
      ...mounts.filter(({ path }) => path === '/').flatMap(argumentsOf),
      ...OWN_SYSTEM,
      ...mounts.filter(({ path }) => path !== '/' && !isUnder(path, '/proc')).flatMap(argumentsOf),
      ...links.flatMap(([at, target]) => ['--symlink', target, at]),
      ...emptied.flatMap(({ path }) => ['--remount-ro', path]),
      ...(this.at('/') ? [] : ['--remount-ro', '/']),
    ];
  }

  private inOrder(): Mount[] {
    return [...this.byPath.values()].sort((a, b) => a.path.length - b.path.length);
  }

  private above(path: string): Mount | undefined {
    return path === '/' ? undefined : this.at(dirname(path));
  }

  /** A mount point is never made among the machine's own files. */
  private isNeedless({ kind, path }: Mount): boolean {
    const above = this.above(path);
    if (kind === 'replace') return isMachines(above) && !statOf(path);
    return above?.kind === kind;
  }

  /** An earlier command may have left a link in the folder that stands for its home, which would lead a mount elsewhere. */
  private clearWayTo(path: string): void {
    const above = this.above(path);
    if (above?.kind !== 'replace') return;
    let place = above.by;
    for (const name of relative(above.path, path).split('/')) {
      place = join(place, name);
      if (statOf(place)?.isSymbolicLink()) rmSync(place);
    }
  }
}

export function isMachines(mount: Mount | undefined): boolean {
  return mount?.kind === 'read' || mount?.kind === 'write';
}
