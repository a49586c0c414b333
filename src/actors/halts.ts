// A machine halts when it cannot be loaded, or fails on mail that it must take. That mail waits, and nothing is lost.
import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import type { Envelope } from '../bus/envelope.js';
import { type Identity, identitySchema, keyOf } from './identity.js';
import type { Registry } from './registry.js';
import type { Sender } from './sender.js';

const haltSchema = z.object({ identity: identitySchema, cause: z.string() });
const LONGEST_CAUSE = 1000;

export async function listHalts(bus: Bus): Promise<z.infer<typeof haltSchema>[]> {
  return [...(await bus.store.list('halt.>', haltSchema)).values()];
}

/** Keeps the list of halted machines for the router, and says when one halts or goes on. */
export class Halts {
  private readonly known: Promise<Set<string>>;

  constructor(
    private readonly bus: Bus,
    private readonly sender: Sender,
    private readonly registry: Registry,
  ) {
    this.known = listHalts(bus).then((halts) => new Set(halts.map(({ identity }) => keyOf(identity))));
    this.known.catch(() => {});
  }

  async begin(identity: Identity, why: string, at: Envelope): Promise<void> {
    const cause = why.length > LONGEST_CAUSE ? `${why.slice(0, LONGEST_CAUSE)}…` : why;
    (await this.known).add(keyOf(identity));
    await this.bus.store.put(`halt.${keyOf(identity)}`, { identity, cause });
    await this.sender.perform(identity, ...(await this.registry.reportHalt(identity, { cause, at })));
  }

  async end(identity: Identity): Promise<void> {
    if (!(await this.known).delete(keyOf(identity))) return;
    await this.sender.perform(identity, ...(await this.registry.reportHalt(identity)));
    await this.bus.store.remove(`halt.${keyOf(identity)}`);
  }
}
