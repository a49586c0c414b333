import { setTimeout as sleep } from 'node:timers/promises';
import { blockUntil } from './block.js';
import { identityOf, type ProcessIdentity, signalListed } from './identity.js';
import { platform } from './platform/index.js';
import type { ListedProcess } from './platform/platform.js';
import type { Environment } from './process.js';

const GRACE_MS = 2000;
/** A process stuck in the kernel outlasts even SIGKILL; it is not waited for for ever. */
const PATIENCE_MS = 7000;
const EXEC_MS = 250;

/** Adds a marker to an environment, after those that this process carries: it may itself be some Troupe's worker. */
export function marked(env: Environment, marker: string): Environment {
  return { ...env, TROUPE_MARKERS: [process.env.TROUPE_MARKERS, marker].filter(Boolean).join(':') };
}

/** A process and its descendants: whatever carries its marker, and the children and process groups of those. */
export class Family {
  readonly #known = new Map<number, string>();
  /** Nothing that started earlier can be a descendant, so its environment need not be read. */
  #since = 0;
  #rootGroup: number | undefined;
  /** Whether the last search met a process that was changing programs, when its environment reads as empty. */
  #unsure = false;

  constructor(
    private readonly marker: string,
    root?: ProcessIdentity,
  ) {
    if (root) this.#known.set(root.pid, root.started);
  }

  /** Takes in the child that was just started as the leader of its own group. It may already have ended. */
  adopt(pid: number): ProcessIdentity | undefined {
    const entry = platform.findProcess(pid);
    this.#rootGroup = pid;
    this.#since = (entry ?? platform.findProcess(process.pid))?.startTime ?? 0;
    if (entry) this.#known.set(pid, identityOf(entry).started);
    return entry && identityOf(entry);
  }

  /** Asks every member but the `unasked` one to end, then forces them. Resolves with how many there were. */
  async end(unasked?: number): Promise<number> {
    const start = performance.now();
    const asked = new Map<number, boolean>();
    for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 2, 50)) {
      const elapsed = performance.now() - start;
      const members = this.#members(await platform.listProcesses());
      for (const member of members) {
        if (elapsed > GRACE_MS) signalListed(member, 'SIGKILL');
        else if (!asked.has(member.pid) && member.pid !== unasked)
          asked.set(member.pid, signalListed(member, 'SIGTERM'));
      }
      const gone = members.length === 0 && !(this.#unsure && elapsed < EXEC_MS);
      if (gone || elapsed > PATIENCE_MS) return [...asked.values()].filter(Boolean).length;
      await sleep(pauseMs);
    }
  }

  killNow(): void {
    blockUntil(() => {
      const killed = this.#members(platform.listProcessesNow()).filter((member) => signalListed(member, 'SIGKILL'));
      return killed.length === 0 && !this.#unsure;
    }, EXEC_MS);
  }

  #members(living: ListedProcess[]): ListedProcess[] {
    this.#unsure = false;
    const young = living.filter((entry) => entry.startTime >= this.#since && entry.pid !== process.pid);
    const members = new Set(young.filter((entry) => this.#isMember(entry)));
    // A group's number is safe from reuse only while the group lives, so later searches reach it through its members.
    this.#rootGroup = undefined;
    for (const member of members) {
      this.#known.set(member.pid, identityOf(member).started);
      for (const entry of young) {
        if (entry.parent === member.pid || entry.group === member.group) members.add(entry);
      }
    }
    return [...members];
  }

  #isMember(entry: ListedProcess): boolean {
    if (entry.group === this.#rootGroup || this.#known.get(entry.pid) === identityOf(entry).started) return true;
    const isKernelThread = entry.group === 0;
    const environment = isKernelThread ? undefined : entry.environment();
    if (environment === '' && !entry.sleeping) this.#unsure = true;
    return (
      /(?:^|[\0 ])TROUPE_MARKERS=([^\0\s]*)/
        .exec(environment ?? '')?.[1]
        ?.split(':')
        .includes(this.marker) ?? false
    );
  }
}
