import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export const OLDEST_VERSION = '2.9.10';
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

export function isAtLeast(version: string, least: string): boolean {
  const padded = (text: string): string => text.replace(/\d+/g, (digits) => digits.padStart(6, '0'));
  return padded(version) >= padded(least);
}
