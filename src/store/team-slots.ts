import { isDeepStrictEqual } from 'node:util';
import type { Peers } from '../actors/peers.js';
import type { Bus } from '../bus/bus.js';
import { type Found, NOTHING } from '../bus/store.js';
import { unlessDamaged } from '../bus/stored.js';
import { lazily } from '../common/recent.js';
import { type Need, type Slots, share, slotsSchema } from '../machines/limits/share.js';

const KEY = 'team.slots';

export async function readSlots({ store }: Bus): Promise<Slots> {
  return (await store.get(KEY, slotsSchema).catch(unlessDamaged))?.value ?? { claims: [] };
}

/** A damaged record is written anew, since each host says again what it holds. */
export async function setSlots({ store }: Bus, limit: number | undefined): Promise<void> {
  const changed = store.update(KEY, slotsSchema, (old) => ({ claims: old?.claims ?? [], limit }));
  if (!(await changed.catch(unlessDamaged))) await store.put(KEY, { limit, claims: [] });
}

interface Waiter {
  grant(): void;
  /** Called once the record has shown that it must wait. */
  onHeld?(limit: number): void;
}

/**
 * This host's part in `team_concurrency`. A slot is held by work that runs in this process, and not by a task, so a run
 * that is cancelled, halted or interrupted holds none. With no limit it costs a count in memory.
 */
export class TeamSlots {
  private readonly runs = new Map<string, { held: number; waiters: Waiter[] }>();
  private known: Found<Slots> = NOTHING;
  private isDealing = false;
  private isStale = false;
  private meet: (peers: Peers) => void = () => {};
  /** A job that was left over may begin before its host has started. */
  private readonly peers = new Promise<Peers>((resolve) => {
    this.meet = resolve;
  });

  constructor(private readonly bus: Bus) {}

  get limit(): number | undefined {
    return this.known.value?.limit;
  }

  join(peers: Peers): void {
    this.meet(peers);
    peers.onChange(() => this.deal());
  }

  /** Does the work in a slot. If `signal` aborts first it is done without one, and has only to wind up. */
  async during<T>(
    run: string,
    signal: AbortSignal,
    onHeld: (limit: number) => void,
    work: () => Promise<T>,
  ): Promise<T> {
    await this.watch();
    const own = this.runs.get(run) ?? { held: 0, waiters: [] };
    this.runs.set(run, own);
    const isHeld = await new Promise<boolean>((resolve) => {
      if (signal.aborted) return resolve(false);
      const giveUp = (): void => {
        own.waiters = own.waiters.filter((other) => other !== waiter);
        resolve(false);
        this.deal();
      };
      const grant = (): void => {
        signal.removeEventListener('abort', giveUp);
        own.held++;
        resolve(true);
      };
      const waiter: Waiter = { grant, onHeld };
      if (this.limit === undefined) return grant();
      signal.addEventListener('abort', giveUp, { once: true });
      own.waiters.push(waiter);
      this.deal();
    });
    try {
      return await work();
    } finally {
      if (isHeld) own.held--;
      if (own.held + own.waiters.length === 0 && this.runs.get(run) === own) this.runs.delete(run);
      this.deal();
    }
  }

  /** For one who knows of a limit, word of which may still be on its way. */
  async refresh(): Promise<void> {
    this.note((await this.bus.store.confirm(KEY, slotsSchema).catch(unlessDamaged)) ?? NOTHING);
  }

  private readonly watch = lazily(
    () => this.bus.store.watch(KEY, slotsSchema, (_, record) => record && this.note(record)).caughtUp,
  );

  private note(found: Found<Slots>): void {
    if (found.revision <= this.known.revision) return;
    this.known = found;
    this.deal();
  }

  private deal(): void {
    this.isStale = true;
    if (this.isDealing || !this.known.value) return;
    this.isDealing = true;
    const deals = async (): Promise<void> => {
      while (this.isStale && !this.bus.signal.aborted) {
        this.isStale = false;
        await this.dealOnce();
      }
      this.isDealing = false;
    };
    deals().catch((error: unknown) => this.bus.fail(error));
  }

  private async dealOnce(): Promise<void> {
    const peers = await this.peers;
    const { id } = peers.self;
    const dead = new Set<string>();
    for (const host of new Set(this.known.value?.claims.map((claim) => claim.host)))
      if (!(await peers.isLive(host))) dead.add(host);
    const needs = [...this.runs]
      .map(([run, { held, waiters }]): Need => ({ run, held, wanted: waiters.length }))
      .filter(({ held, wanted }) => held + wanted > 0);
    const shared = (slots: Slots = { limit: this.limit, claims: [] }): Slots => share(slots, id, needs, dead);
    let slots = shared(this.known.value);
    if (!isDeepStrictEqual(slots.claims, this.known.value?.claims)) {
      const found = await this.bus.store.revise(KEY, slotsSchema, shared, this.known).catch(unlessDamaged);
      if (!found) return setSlots(this.bus, this.limit);
      slots = found.value ?? slots;
      this.note(found);
    }
    const { limit, claims } = slots;
    for (const { run, held, wanted } of needs) {
      const waiters = this.runs.get(run)?.waiters ?? [];
      const has = claims.find((claim) => claim.host === id && claim.run === run)?.held ?? held;
      const granted = waiters.splice(0, limit === undefined ? waiters.length : has - held);
      for (const { grant } of granted) grant();
      for (const waiter of limit === undefined ? [] : waiters.slice(0, wanted - granted.length)) {
        waiter.onHeld?.(limit ?? 0);
        waiter.onHeld = undefined;
      }
    }
  }
}
