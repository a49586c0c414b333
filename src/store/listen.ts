import { addAbortListener } from 'node:events';
import type { Bus, Log, Range } from '../bus/bus.js';
import type { Envelope } from '../bus/envelope.js';
import { type Reply, replySchema } from '../machines/talk/letter.js';
import { envelopeIn } from './journal.js';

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
    const reading = bus.tail(log, range, (entry) => {
      const envelope = envelopeIn(entry);
      const found = envelope && pick(envelope);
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
