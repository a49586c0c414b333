// What agents are doing is not stored. Each host holds the latest of its own, and is asked: so a watcher that comes
// late misses nothing, a busy agent causes no more traffic than a quiet one, and a dead host leaves nothing standing.

import { z } from 'zod';
import { liveHosts, presenceSchema } from '../actors/peers.js';
import type { Bus } from '../bus/bus.js';
import type { Tail } from '../bus/tail.js';
import { type AtWork, atWorkSchema } from '../common/activity.js';

const ASK_EVERY_MS = 500;
const PATIENCE_MS = 2000;
const answerSchema = z.object({ atWork: z.array(atWorkSchema) });

export function serveActivity(bus: Bus, host: string, calls: ReadonlyMap<unknown, AtWork>): void {
  bus.services.serve(`${host}.activity`, z.object({}), () => ({ atWork: [...calls.values()] }));
}

/** What the team's agents are doing now, on any host. */
export async function readActivity(bus: Bus): Promise<AtWork[]> {
  return askHosts(
    bus,
    (await liveHosts(bus)).map(({ id }) => id),
  );
}

/** Gives each change, twice a second at most. While nothing is shown, it asks only if `isWanted`. */
export function followActivity(bus: Bus, isWanted: () => boolean, onChange: (all: AtWork[]) => void): Tail {
  const hosts = new Set<string>();
  const watching = bus.store.watch('host.*', presenceSchema, (key, record) => {
    const id = key.slice('host.'.length);
    if (record && !record.value.buriedAt) hosts.add(id);
    else hosts.delete(id);
  });
  let shown: AtWork[] = [];
  let isAsking = false;
  const look = async (): Promise<void> => {
    if (isAsking || (shown.length === 0 && !isWanted())) return;
    isAsking = true;
    // A lost server is reported by the work itself.
    const all = await askHosts(bus, [...hosts]).catch(() => []);
    isAsking = false;
    if (JSON.stringify(all) === JSON.stringify(shown)) return;
    shown = all;
    onChange(all);
  };
  const timer = setInterval(look, ASK_EVERY_MS).unref();
  return {
    caughtUp: watching.caughtUp.then(look),
    stop() {
      clearInterval(timer);
      watching.stop();
    },
  };
}

async function askHosts(bus: Bus, hosts: readonly string[]): Promise<AtWork[]> {
  const replies = await Promise.all(
    hosts.map((id) => bus.services.ask(`${id}.activity`, {}, answerSchema, PATIENCE_MS)),
  );
  return replies.flatMap((reply) => ('answer' in reply ? reply.answer.atWork : []));
}
