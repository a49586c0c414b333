import { faultsOf } from '../common/errors.js';
import { limits } from '../common/limits.js';
import type { Activation } from './activation.js';
import { envelopes } from './effects.js';
import { type Mail, WAKE } from './mail.js';
import type { Memory } from './record.js';
import type { Definition } from './registry.js';

/** Hands one message to a machine. Returns why it could not be handed over; throws what the machine throws. */
export function apply(activation: Activation, { accepts }: Definition, { seq, envelope }: Mail): string | undefined {
  const { type, body, at } = envelope;
  if (type === WAKE) return void activation.fireTimers(Date.parse(at));
  if (activation.ended) return 'its machine has reached a final state';
  if (type.startsWith('xstate.')) return `"${type}" is one of XState's own events`;

  const parsed = accepts?.safeParse({ ...body, type });
  if (parsed?.error?.issues.some(({ path }) => path[0] === 'type'))
    return `it takes no "${type}" message. Send plain text, or a type that docs/protocol.md describes`;
  if (parsed?.error) return `it is not a "${type}" message that the receiver understands (${faultsOf(parsed.error)})`;
  const event = parsed?.data ?? { ...body, type };
  envelopes.set(event, envelope);
  if (!accepts && !activation.can(event)) return `its machine has no transition for "${type}" in its present state`;
  return void activation.deliver(event, String(seq));
}

/** A machine's state as it will be read back, sharing nothing with the live one. Throws if it cannot be stored. */
export function storable(memory: Memory, { accepts }: Definition): Memory {
  // Troupe's own machines, which alone have a schema, are spared the slower look at each value.
  const text = JSON.stringify(memory, accepts ? undefined : refuseObjects);
  const bytes = Buffer.byteLength(text);
  if (bytes <= limits.stateBytes) return JSON.parse(text);
  const limit = `the limit for a member's state is ${limits.stateBytes / 1024} KB`;
  throw new Error(`its state would grow to ${Math.ceil(bytes / 1024)} KB, and ${limit}`);
}

/** The same memory, but for one child and all under it, which will then not be started again. */
export function withoutChild(memory: Memory, child: string | undefined): Memory {
  const children = Object.entries(memory.snapshot.children).filter(([id]) => id !== child);
  return { ...memory, snapshot: { ...memory.snapshot, children: Object.fromEntries(children) } };
}

/** JSON writes these as `{}` or as text, so a member would wake with something else than it had. */
function refuseObjects(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const held = this[key];
  if (!(held instanceof Map || held instanceof Set || held instanceof Date)) return value;
  const instead = held instanceof Date ? 'a number or a string' : 'an object or array';
  throw new Error(`"${key}" in its state is a ${held.constructor.name}, which JSON cannot hold: use ${instead}`);
}
