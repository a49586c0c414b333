import { faultOf, faultsInWords } from '../../common/in-words.js';
import { limits } from '../../common/limits.js';
import { envelopes } from '../effects.js';
import { type Mail, WAKE } from '../mail.js';
import type { Definition } from '../registry.js';
import type { Memory } from '../stored/record.js';
import type { Activation } from './activation.js';

/** Hands one message to a machine. Throws why it could not be handed over, or what the machine throws. */
export function apply(
  activation: Activation,
  { accepts, migrateMail }: Definition,
  { seq, time, envelope, direct }: Mail,
): void {
  const { type, body, at, format = 1 } = envelope;
  if (type === WAKE) return void activation.fireTimers(Date.parse(at));
  if (activation.snapshot.status === 'done') throw new Error('its machine has reached a final state');
  if (type.startsWith('xstate.')) throw new Error(`"${type}" is one of XState's own events`);

  const sent = { ...body, type };
  const parsed = accepts?.safeParse(migrateMail?.(sent, format) ?? sent, { error: faultOf });
  if (parsed?.error?.issues.some(({ path }) => path[0] === 'type'))
    throw new Error(`it takes no "${type}" message. Send plain text, or a type that docs/protocol.md describes`);
  if (parsed?.error)
    throw new Error(`it is not a "${type}" message that the receiver understands (${faultsInWords(parsed.error)})`);
  const event = parsed?.data ?? sent;
  envelopes.set(event, envelope);
  if (!accepts && !activation.can(event))
    throw new Error(`its machine has no transition for "${type}" in its present state`);
  // A log that was put back from a backup uses places again. Format 1 may have made keys for its mail already.
  const place = format > 1 ? `${seq} ${time}` : String(seq);
  activation.deliver(event, direct === undefined ? place : envelope.id);
}

/** Returns the text of a state, or throws if that is too large to store. */
export function withinLimit(text: string): string {
  const bytes = Buffer.byteLength(text);
  if (bytes <= limits.stateBytes) return text;
  const limit = `the limit for a member's state is ${limits.stateBytes / 1024} KB`;
  throw new Error(`its state would grow to ${Math.ceil(bytes / 1024)} KB, and ${limit}`);
}

/** The same memory, but for one child and all under it, which will then not be started again. */
export function withoutChild(memory: Memory, child: string | undefined): Memory {
  const children = Object.entries(memory.snapshot.children).filter(([id]) => id !== child);
  return { ...memory, snapshot: { ...memory.snapshot, children: Object.fromEntries(children) } };
}
