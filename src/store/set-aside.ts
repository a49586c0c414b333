import { z } from 'zod';
import { SET_ASIDE_JOURNAL } from '../actors/mail.js';
import type { Bus } from '../bus/bus.js';
import { parseMail } from '../bus/envelope.js';
import type { Entry, Tail } from '../bus/tail.js';
import { LONGEST } from '../common/caps.js';
import { type SetAside, setAsideSchema } from '../views/set-aside.js';
import { envelopeIn } from './journal.js';
import { followJournal } from './listen.js';

const straySchema = z.object({ to: z.string(), reason: z.string(), excerpt: z.string(), at: z.string() });
type Stray = z.infer<typeof straySchema>;

/** What has been found up to a place in a log, so that no reader looks through that part again. */
const searchSchema = z.object({ searched: z.number(), strays: z.array(straySchema) });

const STRAYS_KEPT = 100;

/** Passes on the mail that nobody could handle. */
export function followSetAside(bus: Bus, onMail: (mail: SetAside) => void): Tail {
  // After a crash the same mail may have been set aside twice.
  const places = new Set<number>();
  return followJournal(bus, SET_ASIDE_JOURNAL, ({ at, body }) => {
    const mail = setAsideSchema.safeParse(body).data;
    if (!mail || (mail.seq !== undefined && places.has(mail.seq))) return;
    if (mail.seq !== undefined) places.add(mail.seq);
    onMail({ ...mail, at });
  });
}

/** That mail, and the strays, oldest first. */
export async function listSetAside({ bus }: { bus: Bus }): Promise<SetAside[]> {
  const all: SetAside[] = [];
  const reading = followSetAside(bus, (mail) => all.push(mail));
  const [, ...strays] = await Promise.all([
    reading.caughtUp.finally(reading.stop),
    straysIn(bus, 'events'),
    straysIn(bus, 'journal'),
  ]);
  return [...all, ...strays.flat()].sort((a, b) => a.at.localeCompare(b.at));
}

/**
 * The latest messages on event or journal subjects that are no envelopes. Every reader passes over them, so they are
 * looked for only here, when a person asks, and cost a running team nothing.
 */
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
  return {
    to: subject.slice(0, LONGEST.excerpt),
    reason,
    excerpt: text.slice(0, LONGEST.excerpt),
    at: new Date(time).toISOString(),
  };
}
