import { addAbortListener } from 'node:events';
import { readMail } from '../actors/mail.js';
import type { Bus, Log, Range } from '../bus/bus.js';
import type { Envelope } from '../bus/envelope.js';
import type { Tail } from '../bus/tail.js';
import { type Reply, replySchema } from '../machines/talk/letter.js';
import { envelopeIn } from './journal.js';

/** Passes on a log's envelopes: those that are stored, and then those that come. */
export function followLog(bus: Bus, log: Log, range: Range, onEnvelope: (envelope: Envelope) => void): Tail {
  return bus.tail(log, range, (entry) => {
    const envelope = envelopeIn(entry);
    if (envelope) onEnvelope(envelope);
  });
}

/** As `followLog`, for a journal's events, each once. */
export function followJournal(bus: Bus, name: string, onEvent: (event: Envelope) => void): Tail {
  const taken = new Set<string>();
  return followLog(bus, 'journal', { filter: bus.subjects.journal(name) }, (event) => {
    if (!taken.has(event.id)) onEvent(event);
    taken.add(event.id);
  });
}

/** As `followLog`, for mail as its receiver gets it. */
export function followMail(bus: Bus, range: Range, onMail: (envelope: Envelope) => void): Tail {
  return bus.tail('mail', range, (entry) => {
    const mail = readMail(bus.subjects, entry);
    if ('envelope' in mail) onMail(mail.envelope);
  });
}

/** Resolves with the first thing that `pick` finds in a log, among what is stored and what comes. */
export function firstIn<T>(
  bus: Bus,
  log: Log,
  range: Range,
  signal: AbortSignal,
  pick: (envelope: Envelope) => T | undefined,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopped = AbortSignal.any([signal, bus.signal]);
    const reading = followLog(bus, log, range, (envelope) => {
      const found = pick(envelope);
      if (found === undefined) return;
      reading.stop();
      listening[Symbol.dispose]();
      resolve(found);
    });
    const listening = addAbortListener(stopped, () => {
      reading.stop();
      reject(stopped.reason);
    });
  });
}

export function replyIn({ type, body, thread }: Envelope, wanted: string): Reply | undefined {
  return thread === wanted ? replySchema.safeParse({ ...body, type }).data : undefined;
}
