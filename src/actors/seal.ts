import { ENVELOPE_VERSION, type Envelope } from '../bus/envelope.js';
import type { Effect } from './effects.js';
import { type Identity, keyOf } from './identity.js';
import { numberedId } from './mail.js';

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
  const from = identity.address;
  const v = ENVELOPE_VERSION;
  // Format 1 wrote no format, and a repeat is the very same envelope.
  const stamp = format > 1 ? format : undefined;
  effects.forEach((effect, index) => {
    if (effect.kind !== 'mail' && effect.kind !== 'event') return;
    const n = sent - effects.length + index + 1;
    const { type, body, thread } = effect;
    const { address: to, part }: Identity = effect.kind === 'mail' ? effect.to : { address: 'user' };
    const order = { sender, n };
    const envelope: Envelope = {
      v,
      format: stamp,
      id: numberedId(sender, n),
      from,
      to,
      type,
      at,
      body,
      thread,
      part,
      order,
    };
    if (effect.kind === 'mail') sealed.mail.push(envelope);
    else sealed.events.push({ envelope, journals: effect.journals });
  });
  return sealed;
}

export function authorOf(identity: Identity, sent: number, at: string, format: number): Author {
  return { identity, sender: keyOf(identity), sent, at, format };
}
