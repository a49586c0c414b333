import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import type { Address } from '../bus/subjects.js';
import { liveHosts } from './peers.js';

export const awakeRequestSchema = z.object({ rest: z.boolean() });
const awakeSchema = z.object({ addresses: z.array(z.string()) });

/** Who is awake, on any host. With `rest`, those with nothing to do first go to sleep. Wakes nobody. */
export async function awakeAddresses(bus: Bus, rest = false): Promise<Set<Address>> {
  const hosts = await liveHosts(bus);
  const replies = await Promise.all(
    hosts.map(({ id }) => bus.services.ask(`${id}.awake`, { rest }, awakeSchema, 2000)),
  );
  return new Set(replies.flatMap((reply) => ('answer' in reply ? reply.answer.addresses : [])));
}
