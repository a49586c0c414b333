import { isAbsolute, join } from 'node:path';
import type { Environment } from '../../system/process.js';
import { digest } from '../../workspace/files.js';
import type { Cache } from '../caches.js';
import { statOf } from '../mounts.js';
import type { UsersCheckout } from '../users-checkout.js';
import type { SettingsFile } from './settings-file.js';

export interface User {
  env: Environment;
  home: string;
  /** The XDG folders. */
  cache: string;
  config: string;
  data: string;
  checkout: UsersCheckout;
}

/** What the package managers of one language need. */
export interface Manager {
  hosts: string[];
  /** Those that it reads. */
  variables: string[];
  /** The user's, of which a sandbox has the filtered text. */
  settings: SettingsFile[];
  /** The checkout's, which tell only of hosts and keys. */
  inProject?: SettingsFile[];
  /** Files of the user's that hold nothing but keys. */
  logins?: string[];
  /** How it says that a registry wants a key. */
  refusal: RegExp;
  caches?: Cache[];
  /** Folders that it writes to, which need not last. */
  passing?: string[];
  read?: string[];
  /** By their place in the sandbox, the user's caches that it can take packages from. */
  lent?: Record<string, string>;
  /** What it is told, given the variables that the sandbox has so far. */
  env(kept: Environment): Environment;
}

export function pathOr(path: string | undefined, ...otherwise: string[]): string {
  return path && isAbsolute(path) ? path : join(...otherwise);
}

/** Where a sandbox has a cache of the user's, to read. */
export function lentPath(name: string): string {
  return `/tmp/.lent/${name}`;
}

/** A cache that begins as a copy of `paths`, and begins anew when the user has other `needed` ones, which cannot be downloaded. */
export function seeded(name: string, path: string, from: string, paths: string[], needed = paths): Cache {
  const there = needed.filter((each) => statOf(join(from, each))).sort();
  return { name: there.length > 0 ? `${name}-${digest(there).slice(0, 12)}` : name, path, seed: { from, paths } };
}

/** The first group of each match in each text. */
export function matchesIn(texts: readonly string[], pattern: RegExp): string[] {
  return texts.flatMap((text) => [...text.matchAll(pattern)].flatMap((match) => match[1] ?? []));
}
