import type { AnyEventObject } from 'xstate';
import { z } from 'zod';
import type { Bus } from '../bus/bus.js';
import { ENVELOPE_VERSION, type Envelope, envelopeSchema, parseMail } from '../bus/envelope.js';
import { FORMAT } from '../bus/stored.js';
import type { Address, Subjects } from '../bus/subjects.js';
import type { Entry } from '../bus/tail.js';
import { clip } from '../common/caps.js';
import { announcement, type Effect } from './effects.js';
import type { Identity } from './identity.js';

/** An envelope with its place in the mail log, and when the server stored it. */
export const mailSchema = z.object({ seq: z.number(), time: z.number(), envelope: envelopeSchema });
export type Mail = z.infer<typeof mailSchema>;

/** The host's own mail: it starts a new machine, fires due timers, and resumes invocations after a crash. */
export const WAKE = 'troupe.wake';

export const SET_ASIDE_JOURNAL = 'set-aside';
export const SET_ASIDE_EVENT = 'mail.set-aside';
const SET_ASIDE_EXCERPT = 2000;

export function envelopeFor(
  from: Address,
  to: Identity,
  { type, ...body }: AnyEventObject,
  { id, time, format = FORMAT }: { id: string; time: number; format?: number },
): Envelope {
  const at = new Date(time).toISOString();
  return { v: ENVELOPE_VERSION, id, from, to: to.address, type, at, body, part: to.part, format };
}

/** Resolves with the place of the last in the log. */
export function wake(bus: Bus, sleepers: readonly { identity: Identity; alarm?: string }[]): Promise<number> {
  const { clock } = bus;
  return bus.post(
    sleepers.map(({ identity, alarm }) =>
      envelopeFor(identity.address, identity, { type: WAKE, alarm }, { id: clock.newId(), time: clock.now() }),
    ),
  );
}

export function receiverOf({ to, part }: Envelope): Identity {
  return part === undefined ? { address: to } : { address: to, part };
}

export function readMail(subjects: Subjects, { seq, subject, text, time }: Entry): Mail | { problem: string } {
  const parsed = parseMail(text);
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
