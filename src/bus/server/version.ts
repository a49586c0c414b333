import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';

/** The release that Troupe fetches. Its checksums are in `release.ts`. */
export const PINNED_VERSION = '2.14.5';
export const OLDEST_VERSION = '2.9.10';
/** The first whose purge leaves the readers of other subjects where they are. */
export const OLDEST_TO_SPARE_READERS = '2.9.12';
/** The first that can flush each write. */
export const OLDEST_TO_FLUSH = '2.10.0';
/** The first that flushes the messages of an atomic batch together. */
export const OLDEST_TO_BATCH = '2.15.0';
/** The oldest release on which a cluster has passed the fault harness. */
export const OLDEST_IN_CLUSTER = '2.14.0';

/** The version that a program reports, or undefined if it does not run or is no nats-server. */
export async function versionOf(path: string): Promise<string | undefined> {
  try {
    const { stdout } = await promisify(execFile)(path, ['--version'], { timeout: 20_000, killSignal: 'SIGKILL' });
    return /^nats-server: v(\d+\.\d+\.\d+\S*)/.exec(stdout)?.[1];
  } catch {
    return undefined;
  }
}

export interface ServerBinary {
  path: string;
  version: string;
}

export async function firstUsable(paths: string[]): Promise<ServerBinary | undefined> {
  for (const path of paths.filter(existsSync)) {
    const version = await versionOf(path);
    if (version && isAtLeast(version, OLDEST_VERSION)) return { path, version };
  }
  return undefined;
}

export function isAtLeast(version: string, least: string): boolean {
  const padded = (text: string): string => text.replace(/\d+/g, (digits) => digits.padStart(6, '0'));
  return padded(version) >= padded(least);
}
