import type { AnyEventObject } from 'xstate';
import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { ENVELOPE_VERSION, type Envelope, envelopeSchema, parseMail } from '../bus/envelope.js';
import { FORMAT } from '../bus/stored.js';
import type { Address, Subjects } from '../bus/subjects.js';
import type { Entry } from '../bus/tail.js';
import { clip } from '../common/caps.js';
import type { Clock } from '../common/clock.js';
import { jsonOf } from '../common/json.js';
import { announcement, type Effect } from './effects.js';
import type { Identity } from './identity.js';

/**
 * An envelope with its place in the mail log, and when the server stored it. Direct mail travels in commits, and the log
 * gets only a copy for people to read. It has a number of its own, and `seq` is the place that it comes after.
 */
export const mailSchema = z.object({
  seq: z.number(),
  time: z.number(),
  envelope: envelopeSchema,
  direct: z.number().optional(),
});
export type Mail = z.infer<typeof mailSchema>;

/** The host's own mail: it starts a new machine, fires due timers, and resumes invocations after a crash. */
export const WAKE = 'troupe.wake';

/** Begins the name under which a process numbers its own mail. */
export const CLIENT = 'client-';

export const SET_ASIDE_JOURNAL = 'set-aside';
export const SET_ASIDE_EVENT = 'mail.set-aside';
const SET_ASIDE_EXCERPT = 2000;
const END_OF_COPY = ',"copy":true}';
const SEARCH_PAGE = 1000;

export function envelopeFor(
  from: Address,
  to: Identity,
  { type, ...body }: AnyEventObject,
  { id, time, format = FORMAT }: { id: string; time: number; format?: number },
): Envelope {
  const at = new Date(time).toISOString();
  return { v: ENVELOPE_VERSION, id, from, to: to.address, type, at, body, part: to.part, format };
}

export function wakeMail(clock: Clock, sleeper: Identity): Envelope {
  return envelopeFor(sleeper.address, sleeper, { type: WAKE }, { id: clock.newId(), time: clock.now() });
}

/** Resolves with the place of the last in the log. */
export function wake(bus: Bus, sleepers: readonly Identity[]): Promise<number> {
  return bus.post(sleepers.map((sleeper) => wakeMail(bus.clock, sleeper)));
}

/** The text that stands for direct mail in the log. The router passes over it. */
export function copyOf(envelope: Envelope): string {
  return JSON.stringify(envelope).slice(0, -1) + END_OF_COPY;
}

export function isCopy(text: string): boolean {
  return text.endsWith(END_OF_COPY) && text.startsWith(`{"v":${ENVELOPE_VERSION},`);
}

/** The places of one receiver's mail in the log, or those of its copies. Direct mail must have been committed. */
export async function placesOf(bus: Bus, mail: readonly Mail[]): Promise<(number | undefined)[]> {
  const direct = mail.filter((each) => each.direct !== undefined);
  const sought = new Set(direct.map(({ envelope }) => envelope.id));
  const copies = new Map<unknown, number>();
  const [first] = direct;
  for (let from = (first?.seq ?? 0) + 1; first && sought.size > 0; ) {
    const entries = await bus.scan('mail', { filter: bus.subjects.inbox(first.envelope.to), from }, SEARCH_PAGE);
    for (const { seq, text } of entries) {
      const { id } = isCopy(text) ? Object(jsonOf(text)) : { id: '' };
      if (sought.delete(id)) copies.set(id, seq);
      from = seq + 1;
    }
    if (entries.length < SEARCH_PAGE) break;
  }
  return mail.map((each) => (each.direct === undefined ? each.seq : copies.get(each.envelope.id)));
}

/** A leaf is no durable machine: it reads its own inbox while it lives. */
export function isForLeaf({ to }: Envelope): boolean {
  return to.startsWith('leaf.');
}

export function receiverOf({ to, part }: Envelope): Identity {
  return part === undefined ? { address: to } : { address: to, part };
}

export function readMail(subjects: Subjects, { seq, subject, text, time }: Entry): Mail | { problem: string } {
  const parsed = parseMail(isCopy(text) ? `${text.slice(0, -END_OF_COPY.length)}}` : text);
  if ('problem' in parsed) return parsed;
  if ('text' in parsed) {
    const event = { type: 'message', text: parsed.text };
    const to = { address: subjects.addressAt(subject) };
    return { seq, time, envelope: envelopeFor('user', to, event, { id: textId(seq), time }) };
  }
  const { envelope } = parsed;
  if (subjects.inbox(envelope.to) === subject) return { seq, time, envelope };
  return { problem: `it is addressed to ${envelope.to}, but was sent to another inbox` };
}

/** Whether another copy of this mail could have the same id, so that the id is worth remembering. */
export function hasOwnId({ seq, envelope: { id, type, order } }: Mail): boolean {
  return type !== WAKE && id !== textId(seq) && id !== (order && numberedId(order.sender, order.n));
}

export function numberedId(sender: string, n: number): string {
  return `${sender}#${n}`;
}

/** The whole message stays in the mail log, at `seq`. */
export function setAside(to: Address, reason: string, mail?: { seq?: number; text: string }): Effect {
  const excerpt = mail && clip(mail.text, SET_ASIDE_EXCERPT);
  const event = { type: SET_ASIDE_EVENT, to, reason: clip(reason, SET_ASIDE_EXCERPT), seq: mail?.seq, excerpt };
  return announcement(event, SET_ASIDE_JOURNAL);
}

function textId(seq: number): string {
  return `text-at-${seq}`;
}
