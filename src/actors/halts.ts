// A machine halts when it cannot be loaded, or fails on mail that it must take. That mail waits, and nothing is lost.
import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import type { Envelope } from '../bus/envelope.js';
import type { Tail } from '../bus/tail.js';
import { clip } from '../common/caps.js';
import { type Identity, identitySchema, keyOf } from './identity.js';
import { wake } from './mail.js';
import type { Registry } from './registry.js';
import type { Sender } from './sender.js';

const haltSchema = z.object({ identity: identitySchema, cause: z.string(), since: z.number().default(0) });
const LONGEST_CAUSE = 1000;

export async function listHalts(bus: Bus): Promise<z.infer<typeof haltSchema>[]> {
  return [...(await bus.store.list('halt.>', haltSchema)).values()];
}

/** Keeps the list of halted machines for the router, and says when one halts or goes on. */
export class Halts {
  /** When each halt began, by its key. */
  private readonly known = new Map<string, number>();
  private readonly watching: Tail;

  constructor(
    private readonly bus: Bus,
    private readonly sender: Sender,
    private readonly registry: Registry,
    /** Resolves once the turns so far are committed. */
    private readonly committed: () => Promise<void>,
  ) {
    // Another router's word may be out of date, however late it comes. A turn shows whether it still holds.
    this.watching = bus.store.watch('halt.>', haltSchema, (key, halt) => {
      if (!halt) return;
      const isNews = !this.known.has(key);
      this.known.set(key, halt.value.since);
      if (isNews) wake(bus, [halt.value.identity]).catch((error: unknown) => bus.fail(error));
    });
  }

  async begin(identity: Identity, why: string, at: Envelope): Promise<void> {
    const cause = clip(why, LONGEST_CAUSE);
    await this.committed();
    const since = this.bus.clock.now();
    this.known.set(haltKey(identity), since);
    await this.bus.store.put(haltKey(identity), { identity, cause, since });
    await this.sender.perform(identity, ...(await this.registry.reportHalt(identity, since, { cause, at })));
    // Again, so that a router which has taken over meanwhile speaks after this one.
    await this.bus.store.put(haltKey(identity), { identity, cause, since });
  }

  async end(identity: Identity): Promise<void> {
    const since = this.known.get(haltKey(identity));
    if (since === undefined) return;
    this.known.delete(haltKey(identity));
    await this.committed();
    await this.sender.perform(identity, ...(await this.registry.reportHalt(identity, since)));
    await this.bus.store.remove(haltKey(identity));
  }

  stop(): void {
    this.watching.stop();
  }
}

function haltKey(identity: Identity): string {
  return `halt.${keyOf(identity)}`;
}
