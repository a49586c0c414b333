import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { sleep } from '../common/clock.js';
import { digest } from '../common/slug.js';
import { type Identity, identitySchema, keyOf } from './identity.js';
import { type Mail, mailSchema } from './mail.js';
import type { Peers, Presence } from './peers.js';
import type { TurnResult } from './resident.js';
import type { Residents } from './residents.js';

const turnSchema = z.object({ identity: identitySchema, mail: z.array(mailSchema) });
const resultSchema = z.union([
  z.object({ busy: z.boolean() }),
  z.object({ lacks: z.string() }),
  z.object({ halted: z.string() }),
]);
const TURN_TIMEOUT_MS = 3000;
const RETRY_MS = 100;

export interface Delivery {
  taken: boolean;
  /** Why its machine cannot go on. */
  halted?: string;
}

/** Takes turns that the router sends to this host, until the returned function is called. */
export function serveTurns(bus: Bus, host: string, residents: Residents): () => void {
  return bus.services.serve(`${host}.turn`, turnSchema, ({ identity, mail }) =>
    residents.take(identity, mail).catch((error: unknown) => {
      bus.fail(error);
      throw error;
    }),
  );
}

/** Chooses the host for each turn. Any host with the machine will do, since the stored revision is the fence. */
export class Placement {
  /** Where machines are that have something under way, and so should stay. */
  private readonly pinned = new Map<string, string>();

  constructor(
    private readonly bus: Bus,
    private readonly peers: Peers,
    private readonly residents: Residents,
  ) {}

  /** Unless the mail was taken, it must wait: no host has the machine, each that has it halts, or `isWanted` said no. */
  async deliver(identity: Identity, mail: readonly Mail[], isWanted: () => boolean): Promise<Delivery> {
    const key = keyOf(identity);
    const tried = new Set<string>();
    let machine: string | undefined;
    let halted: string | undefined;
    for (;;) {
      const able = this.peers.all.filter(
        ({ id, machines }) => !tried.has(id) && (!machine || machines.includes(machine)),
      );
      const host = this.choose(identity, able);
      if (!host || !isWanted()) return { taken: false, halted };
      const result = await this.turnAt(host, identity, mail);
      if (!result) await sleep(this.bus.clock, RETRY_MS);
      else if ('busy' in result) {
        if (result.busy) this.pinned.set(key, host.id);
        else this.pinned.delete(key);
        return { taken: true };
      } else {
        // Another host may have later code for it.
        tried.add(host.id);
        if ('lacks' in result) machine = result.lacks;
        else halted = result.halted;
      }
    }
  }

  private choose(identity: Identity, able: Presence[]): Presence | undefined {
    if (able.length < 2) return able[0];
    const pinned = able.find(({ id }) => id === this.pinned.get(keyOf(identity)));
    // A member and its parts go to one serving host, and stay there while that host lives.
    const score = ({ id }: Presence): string => digest(`${id} ${identity.address}`);
    const [best] = able.filter(({ serving }) => serving).sort((a, b) => (score(a) < score(b) ? -1 : 1));
    return pinned ?? best ?? able[0];
  }

  private async turnAt(host: Presence, identity: Identity, mail: readonly Mail[]): Promise<TurnResult | undefined> {
    if (host.id === this.peers.self.id) return this.residents.take(identity, mail);
    const reply = await this.bus.services.ask(`${host.id}.turn`, { identity, mail }, resultSchema, TURN_TIMEOUT_MS);
    return 'answer' in reply ? reply.answer : undefined;
  }
}
