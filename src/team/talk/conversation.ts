// All that a member has said and been told, read from the logs a page at a time.

import { readMail } from '../../actors/mail.js';
import { MAIL_RETENTION_MS } from '../../actors/router/upkeep.js';
import type { Bus, Log } from '../../bus/bus.js';
import type { Envelope } from '../../bus/envelope.js';
import { addressOf } from '../../bus/subjects.js';
import type { Entry } from '../../bus/tail.js';
import { TroupeError } from '../../common/errors.js';
import { USER } from '../../machines/step.js';
import { TAKEN } from '../../machines/talk/taken.js';
import type { Session } from '../../session/session.js';
import { envelopeIn } from '../../store/journal.js';
import { momentOfMail } from '../../views/history.js';
import { type Said, saidIn } from '../../views/said.js';

/** `before` and `after` are the `earlier` and `later` of another page. With neither, it is the latest page. */
export interface ConversationQuery {
  name: string;
  with: 'person' | 'team';
  before?: number[];
  after?: number[];
}

export interface ConversationPage {
  /** The oldest first. */
  said: Said[];
  /** Absent at the start of what is kept, and from a page that was asked for with `after`. */
  earlier?: number[];
  later: number[];
  keptDays: number;
}

interface Source {
  log: Log;
  filter?: string;
  has(envelope: Envelope): boolean;
}

type Found = Pick<Entry, 'seq' | 'time'> & { envelope: Envelope };

const PAGE = 40;
const FIRST_WINDOW = 2000;
const keptDays = MAIL_RETENTION_MS / 86_400_000;

export async function readConversation(session: Session, query: ConversationQuery): Promise<ConversationPage> {
  const { bus } = session;
  const { name, before, after } = query;
  if (name !== 'leader') await session.roster.require(name);
  const sources = sourcesOf(bus, query);
  if ([before, after].some((places) => places && places.length !== sources.length))
    throw new TroupeError('bad-argument', 'That place is not one of this conversation.');
  const later = await Promise.all(sources.map(async ({ log }) => (await bus.end(log)) + 1));
  const ends = before ?? later;
  const found = await Promise.all(
    sources.map((source, at) =>
      after ? between(bus, source, after[at] ?? 1, later[at] ?? 1) : lastBefore(bus, source, ends[at] ?? 1),
    ),
  );
  const all = found.flat().sort((a, b) => a.time - b.time);
  const shown = after ? all : all.slice(-PAGE);
  const earlier = found.map((some, at) => some.find((each) => shown.includes(each))?.seq ?? ends[at] ?? 1);
  // After a fault, mail may be stored twice.
  const said = new Map(shown.map(({ envelope }) => saidIn(envelope)).map((each) => [each.id, each]));
  return { said: [...said.values()], earlier: shown.length < all.length ? earlier : undefined, later, keptDays };
}

function sourcesOf({ subjects }: Bus, { name, with: other }: ConversationQuery): Source[] {
  const address = addressOf(name);
  const isPersons = ({ from, part }: Envelope): boolean => from === USER && part === undefined;
  const isOwn = ({ from }: Envelope): boolean => from === address;
  if (other === 'team') {
    // Of what passes between a member and the runtime's parts, such as slots and spending, only words are talk.
    const isTalk = (mail: Envelope): boolean =>
      momentOfMail(mail) !== undefined || (mail.from !== mail.to && typeof mail.body.text === 'string');
    const has = (mail: Envelope): boolean => (isOwn(mail) || mail.to === address) && !isPersons(mail) && isTalk(mail);
    return [{ log: 'mail', has }];
  }
  return [
    { log: 'mail', filter: subjects.inbox(address), has: isPersons },
    // A reply that only says that it waits repeats the question.
    { log: 'events', filter: subjects.event('reply'), has: (each) => isOwn(each) && each.body.status !== 'waiting' },
    { log: 'events', filter: subjects.event('question.asked'), has: isOwn },
    { log: 'events', filter: subjects.event(TAKEN), has: isOwn },
  ];
}

/** A log is read only forwards, so this goes back by ever larger windows. One more than a page tells that there are more. */
async function lastBefore(bus: Bus, source: Source, end: number): Promise<Found[]> {
  let found: Found[] = [];
  for (let [to, window] = [end, FIRST_WINDOW]; to > 1 && found.length <= PAGE; [to, window] = [to - window, window * 4])
    found = [...(await between(bus, source, Math.max(1, to - window), to)), ...found];
  return found.slice(-PAGE - 1);
}

async function between(bus: Bus, { log, filter, has }: Source, from: number, to: number): Promise<Found[]> {
  const found: Found[] = [];
  if (from >= to) return found;
  const reading = bus.tail(log, { filter, from }, (entry) => {
    if (entry.seq >= to) return reading.stop();
    const mail = log === 'mail' ? readMail(bus.subjects, entry) : { envelope: envelopeIn(entry) };
    if ('envelope' in mail && mail.envelope && has(mail.envelope))
      found.push({ seq: entry.seq, time: entry.time, envelope: mail.envelope });
  });
  await reading.caughtUp.finally(reading.stop);
  return found;
}
