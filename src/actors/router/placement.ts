import { z } from 'zod';
import type { Bus } from '../../bus/bus.js';
import { sleep } from '../../common/clock.js';
import { digest } from '../../common/slug.js';
import { type Order, orderSchema, type Result, resultSchema } from '../order.js';
import type { Peers, Presence } from '../peers.js';
import type { Residents } from '../turn/residents.js';

const TURN_TIMEOUT_MS = 3000;
const RETRY_MS = 100;
// Within the server's default payload.
const LARGEST_BYTES = 900_000;

/** A value, or the name of the blob that holds it because it is too large for a message. */
function parcelOf<T>(schema: z.ZodType<T>): z.ZodType<{ value: T } | { blob: string }> {
  return z.union([z.object({ value: schema }), z.object({ blob: z.string() })]);
}
const answerSchema = resultSchema.nullable();
const parcels = { order: parcelOf(orderSchema), answer: parcelOf(answerSchema) };

/** Takes turns that the router sends to this host, until the returned function is called. */
export function serveTurns(bus: Bus, host: string, residents: Residents): () => void {
  return bus.services.serve(`${host}.turn`, parcels.order, async (parcel) =>
    wrap(bus, (await residents.take(await unwrap(bus, parcel, orderSchema))) ?? null),
  );
}

/** Chooses the host for each turn. Any host with the machine will do, since a turn only returns data. */
export class Placement {
  constructor(
    private readonly bus: Bus,
    private readonly peers: Peers,
    private readonly residents: Residents,
  ) {}

  /** Undefined if no host has the machine, or `isWanted` said no. It is halted only if it is so on each host. */
  async take(order: Order, prefers: string | undefined, isWanted: () => boolean): Promise<Result | undefined> {
    const tried = new Set<string>();
    let halted: Result | undefined;
    for (;;) {
      const able = this.peers.all.filter(({ id, machines }) => !tried.has(id) && machines.includes(order.machine));
      const host = able.find(({ id }) => id === prefers) ?? choose(order, able);
      if (!host || !isWanted()) return halted;
      const result = await (host === this.peers.self ? this.residents.take(order) : this.ask(host, order));
      if (!result) await sleep(this.bus.clock, RETRY_MS);
      else if (!('halted' in result)) return result;
      else {
        // Another host may have later code for it.
        tried.add(host.id);
        halted = result;
      }
    }
  }

  private async ask({ id }: Presence, order: Order): Promise<Result | null> {
    const { bus } = this;
    const reply = await bus.services.ask(`${id}.turn`, await wrap(bus, order), parcels.answer, TURN_TIMEOUT_MS);
    return 'answer' in reply ? unwrap(bus, reply.answer, answerSchema) : null;
  }
}

/** A member goes to one serving host, and stays there while that host lives. */
function choose({ identity }: Order, able: Presence[]): Presence | undefined {
  if (able.length < 2) return able[0];
  const score = ({ id }: Presence): string => digest(`${id} ${identity.address}`);
  const [best] = able.filter(({ serving }) => serving).sort((a, b) => (score(a) < score(b) ? -1 : 1));
  return best ?? able[0];
}

async function wrap({ blobs, clock }: Bus, value: unknown): Promise<object> {
  if (Buffer.byteLength(JSON.stringify(value)) <= LARGEST_BYTES) return { value };
  const blob = `outbox-${clock.newId()}`;
  await blobs.put(blob, { value });
  return { blob };
}

async function unwrap<T>({ blobs }: Bus, parcel: { value: T } | { blob: string }, schema: z.ZodType<T>): Promise<T> {
  if ('value' in parcel) return parcel.value;
  const { value } = await blobs.get(parcel.blob, z.object({ value: schema }));
  await blobs.remove(parcel.blob);
  return value as T;
}
