import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { platform } from './platform/index.js';
import type { ProcessEntry } from './platform/platform.js';

/** Names one process for good: a pid alone is given out again. */
export const ProcessIdentity = z.object({ pid: z.number().int().positive(), started: z.string() });
export type ProcessIdentity = z.infer<typeof ProcessIdentity>;

let own: ProcessIdentity | undefined;

export function identify(pid: number): ProcessIdentity | undefined {
  const entry = platform.findProcess(pid);
  return entry && identityOf(entry);
}

export function identityOf({ pid, startTime }: ProcessEntry): ProcessIdentity {
  return { pid, started: `${platform.boot()}-${startTime}` };
}

export function self(): ProcessIdentity {
  own ??= identify(process.pid);
  if (!own) throw new Error('This process is missing from the process table.');
  return own;
}

export function isAlive({ pid, started }: ProcessIdentity): boolean {
  return (pid === process.pid ? self() : identify(pid))?.started === started;
}

/** Signals a process, unless it has ended or is not this user's to signal. */
export function signalProcess(identity: ProcessIdentity, signal: NodeJS.Signals): boolean {
  return isAlive(identity) && signalListed(identity, signal);
}

/** The same for one that was seen alive a moment ago. */
export function signalListed({ pid }: { pid: number }, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** A unique file name that says which process made it. An empty file of that name is a claim that is never half written. */
export function newClaim(): string {
  return `${self().pid}_${self().started}_${randomBytes(6).toString('hex')}`;
}

export function isClaimAlive(claim: string): boolean {
  const [, pid, started] = /^(\d+)_([^_]+)_/.exec(claim) ?? [];
  return started !== undefined && isAlive({ pid: Number(pid), started });
}
