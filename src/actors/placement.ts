import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { digest } from '../common/slug.js';
import { type Identity, identitySchema, keyOf } from './identity.js';
import { type Mail, mailSchema } from './mail.js';
import type { Peers, Presence } from './peers.js';
import type { TurnResult } from './resident.js';
import type { Residents } from './residents.js';

const turnSchema = z.object({ identity: identitySchema, mail: z.array(mailSchema) });
const resultSchema = z.union([z.object({ busy: z.boolean() }), z.object({ lacks: z.string() })]);
const TURN_TIMEOUT_MS = 3000;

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

  /** Resolves with false if no host has the receiver's machine, or `isWanted` says to stop trying. */
  async deliver(identity: Identity, mail: readonly Mail[], isWanted: () => boolean): Promise<boolean> {
    const key = keyOf(identity);
    let machine: string | undefined;
    for (let host = this.choose(identity, machine); host && isWanted(); host = this.choose(identity, machine)) {
      const result = await this.turnAt(host, identity, mail);
      if (result && 'busy' in result) {
        if (result.busy) this.pinned.set(key, host.id);
        else this.pinned.delete(key);
        return true;
      }
      if (result) machine = result.lacks;
      else await delay(100);
    }
    return false;
  }

  private choose(identity: Identity, machine: string | undefined): Presence | undefined {
    const able = this.peers.all.filter(({ machines }) => machine === undefined || machines.includes(machine));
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
