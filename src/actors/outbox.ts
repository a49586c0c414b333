import type { Bus } from '../bus/bus.js';
import { ENVELOPE_VERSION, type Envelope, encodeMail } from '../bus/envelope.js';
import { FORMAT } from '../bus/stored.js';
import { clearAlarm, setAlarm } from './alarms.js';
import type { Effect, JobOrder, Word } from './effects.js';
import { type Identity, keyOf } from './identity.js';
import { numberedId } from './mail.js';
import { type ActorRecord, outboxSchema } from './record.js';

const LARGEST_INLINE_BYTES = 200 * 1024;

export interface Sealed {
  mail: Envelope[];
  events: { envelope: Envelope; journals: string[] }[];
}

/** Who is speaking, and the number of its last effect. */
export interface Author {
  identity: Identity;
  sender: string;
  sent: number;
  at: string;
  format: number;
}

/** Puts effects in envelopes. The same author and effects always give the same envelopes, ids included. */
export function seal({ identity, sender, sent, at, format }: Author, effects: readonly Effect[]): Sealed {
  const sealed: Sealed = { mail: [], events: [] };
  const lastTo = new Map<string, number>();
  effects.forEach((effect, index) => {
    if (effect.kind !== 'mail' && effect.kind !== 'event') return;
    const n = sent - effects.length + index + 1;
    // Format 1 wrote no format, and a repeat is the very same envelope.
    const stamp = { v: ENVELOPE_VERSION, format: format > 1 ? format : undefined } as const;
    const head = { ...stamp, id: numberedId(sender, n), from: identity.address };
    const { type, body } = effect;
    if (effect.kind === 'event') {
      sealed.events.push({
        envelope: { ...head, to: 'user', type, at, body, thread: effect.thread, order: { sender, n } },
        journals: effect.journals,
      });
      return;
    }
    const receiver = keyOf(effect.to);
    const order = { sender, n, after: lastTo.get(receiver) };
    lastTo.set(receiver, n);
    sealed.mail.push({
      ...head,
      to: effect.to.address,
      type,
      at,
      body,
      thread: effect.thread,
      part: effect.to.part,
      order,
    });
  });
  return sealed;
}

/** Whether effects are too large to stand in a record. Throws if one of them is too large to be sent at all. */
export function needsBlob(identity: Identity, effects: readonly Effect[]): boolean {
  if (Buffer.byteLength(JSON.stringify(effects)) <= LARGEST_INLINE_BYTES) return false;
  const { mail, events } = seal(
    { identity, sender: keyOf(identity), sent: effects.length, at: '', format: FORMAT },
    effects,
  );
  for (const envelope of [...mail, ...events.map((event) => event.envelope)]) encodeMail(envelope);
  return true;
}

interface JobDesk {
  offer(owner: Identity, order: JobOrder, format: number): Promise<void>;
  cancel(owner: Identity, order: { scope: string; name: string }): Promise<void>;
  pass(owner: Identity, order: { scope: string; name: string; word: Word }): Promise<void>;
}

/** Carries out what a stored turn asked for. Every part of it is safe to repeat. */
export async function flush(bus: Bus, jobs: JobDesk, record: ActorRecord): Promise<void> {
  const { identity, outbox, alarms, endedJobs = [], sent, at, format } = record;
  const { effects } = 'blob' in outbox ? await bus.blobs.get(outbox.blob, outboxSchema) : outbox;
  if (effects.length + alarms.set.length + alarms.clear.length + endedJobs.length === 0) return;
  const { mail, events } = seal({ identity, sender: keyOf(identity), sent, at, format }, effects);

  const orderJobs = async (): Promise<void> => {
    await Promise.all(effects.map((effect) => effect.kind === 'job' && jobs.offer(identity, effect.job, format)));
    await Promise.all(effects.map((effect) => effect.kind === 'cancel' && jobs.cancel(identity, effect)));
    await Promise.all(effects.map((effect) => effect.kind === 'word' && jobs.pass(identity, effect)));
  };
  // Events go first, so that a journal holds a cause before what it caused.
  await bus.announce(events);
  await Promise.all([
    bus.post(mail),
    orderJobs(),
    ...alarms.set.map((key) => setAlarm(bus, record, key)),
    ...endedJobs.map((key) => bus.store.remove(key)),
  ]);
  // Last, since after a turn that took no mail only an alarm brings the next host back to this outbox.
  await Promise.all(alarms.clear.map((key) => clearAlarm(bus, record, key)));
}
