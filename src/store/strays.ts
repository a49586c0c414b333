import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { parseMail } from '../bus/envelope.js';
import type { Entry } from '../bus/tail.js';
import { envelopeIn } from './journal.js';

const straySchema = z.object({ to: z.string(), reason: z.string(), excerpt: z.string(), at: z.string() });
type Stray = z.infer<typeof straySchema>;

/** What has been found up to a place in a log, so that no reader looks through that part again. */
const searchSchema = z.object({ searched: z.number(), strays: z.array(straySchema) });

const STRAYS_KEPT = 100;
const EXCERPT = 500;

/**
 * The latest messages on event and journal subjects that are no envelopes. Every reader passes over them, so they are
 * looked for only here, when a person asks, and cost a running team nothing.
 */
export async function listStrays(bus: Bus): Promise<Stray[]> {
  return (await Promise.all([straysIn(bus, 'events'), straysIn(bus, 'journal')])).flat();
}

async function straysIn(bus: Bus, log: 'events' | 'journal'): Promise<Stray[]> {
  const key = `strays.${log}`;
  const before = (await bus.store.get(key, searchSchema))?.value ?? { searched: 0, strays: [] };
  let { searched, strays } = before;
  const reading = bus.tail(log, { from: searched + 1 }, (entry) => {
    searched = entry.seq;
    if (!envelopeIn(entry)) strays = [...strays.slice(1 - STRAYS_KEPT), strayOf(entry)];
  });
  await reading.caughtUp.finally(reading.stop);
  if (searched > before.searched) await bus.store.put(key, { searched, strays });
  return strays;
}

function strayOf({ subject, text, time }: Entry): Stray {
  const parsed = parseMail(text);
  const reason = 'problem' in parsed ? parsed.problem : 'it is plain text, which only an inbox takes';
  return { to: subject.slice(0, EXCERPT), reason, excerpt: text.slice(0, EXCERPT), at: new Date(time).toISOString() };
}
