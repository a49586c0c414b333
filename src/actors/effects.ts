// What a machine asks of the world. Nothing here does it: effects are stored with the machine's state, and the host
// carries them out afterwards.
import type { ActionArgs, ActionFunction, AnyEventObject, EventObject, MachineContext } from 'xstate';
import { z } from 'zod';
import type { Envelope } from '../bus/envelope.js';
import { addressOf } from '../bus/subjects.js';
import { plainJson } from '../common/plain-json.js';
import { type Identity, identitySchema } from './identity.js';

const body = z.record(z.string(), z.unknown());

export const jobOrderSchema = z.object({
  /** Unique among the jobs of the machine that asks. The outcome comes back as `<type>.done` or `job.failed` with it. */
  name: z.string(),
  type: z.string(),
  /** Only hosts that drive this scope take the job. */
  scope: z.string(),
  input: z.unknown(),
  /** What a host must offer to take it. */
  needs: z.string().optional(),
  /** It takes one of its host's slots. */
  heavy: z.boolean().optional(),
  /** The address from which its outcome comes, if not the asker's own. */
  as: z.string().optional(),
});
export type JobOrder = z.infer<typeof jobOrderSchema>;

/** What a machine has to say to a job under way. It takes the place of any with a lower `n`, so a repeat does nothing. */
export const wordSchema = z.object({ n: z.number(), body });
export type Word = z.infer<typeof wordSchema>;

export const effectSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('mail'), to: identitySchema, type: z.string(), body, thread: z.string().optional() }),
  z.object({
    kind: z.literal('event'),
    type: z.string(),
    body,
    journals: z.array(z.string()),
    thread: z.string().optional(),
  }),
  z.object({ kind: z.literal('job'), job: jobOrderSchema }),
  z.object({ kind: z.literal('cancel'), scope: z.string(), name: z.string() }),
  z.object({ kind: z.literal('word'), scope: z.string(), name: z.string(), word: wordSchema }),
]);
export type Effect = z.infer<typeof effectSchema>;

export function mail(to: Identity, { type, ...body }: AnyEventObject, thread?: string): Effect {
  return { kind: 'mail', to, type, body, thread };
}

export function announcement(
  { type, ...body }: AnyEventObject,
  ...journals: string[]
): Extract<Effect, { kind: 'event' }> {
  return { kind: 'event', type, body, journals };
}

export function startJob(job: JobOrder): Effect {
  return { kind: 'job', job };
}

export function cancelJob(scope: string, name: string): Effect {
  return { kind: 'cancel', scope, name };
}

export function tellJob(scope: string, name: string, n: number, body: Word['body']): Effect {
  return { kind: 'word', scope, name, word: { n, body } };
}

/** What the host lends to the machine that it runs, found through the machine's actor system. */
export interface HostHooks {
  collect(effects: readonly Effect[]): void;
  keyOf(actor: object): string | undefined;
}

export const hostHooks = new WeakMap<object, HostHooks>();
export const envelopes = new WeakMap<object, Envelope>();

/** Asks for effects from inside an action. They happen once the machine's new state is stored. */
export function perform({ system }: { system: object }, ...effects: (Effect | readonly Effect[])[]): void {
  hooksOf(system).collect(effects.flat());
}

type Given<Value, Context extends MachineContext, Cause extends EventObject, Event extends EventObject> =
  Value | ((args: ActionArgs<Context, Cause, Event>) => Value);

/** An action that sends an event to a member, or to `leader`, exactly once. */
export function tell<Context extends MachineContext, Cause extends EventObject, Event extends EventObject>(
  to: Given<string, Context, Cause, Event>,
  event: Given<AnyEventObject, Context, Cause, Event>,
): ActionFunction<Context, Cause, Event, undefined, never, never, never, never, never> {
  return (args) => {
    const name: unknown = typeof to === 'function' ? to(args) : to;
    if (typeof name !== 'string' || name === '')
      throw new TypeError(`tell() needs a member's name, and got ${name === '' ? 'an empty one' : String(name)}`);
    const given: Partial<AnyEventObject> | undefined = typeof event === 'function' ? event(args) : event;
    // No other host could read it, in a turn or in a commit.
    if (typeof given?.type !== 'string' || given.type === '')
      throw new TypeError(`tell() needs an event with a type, and its message to ${name} has none`);
    perform(args, mail({ address: addressOf(name) }, JSON.parse(plainJson(given, `its message to ${name}`))));
  };
}

/** For an invoked actor's `self`: a key that is the same when a crash makes the invocation run again, and only then. */
export function effectKey(self: { system: object }): string {
  const key = hooksOf(self.system).keyOf(self);
  if (key === undefined) throw new TypeError('effectKey() takes the `self` of an invoked or spawned actor');
  return key;
}

/** The envelope in which an event came, with its sender and thread. Undefined for an event that was not mail. */
export function envelopeOf(event: object): Envelope | undefined {
  return envelopes.get(event);
}

function hooksOf(system: object): HostHooks {
  const found = hostHooks.get(system);
  if (!found) throw new Error('This machine is not running as a member of a team. Start it with team.spawnMember.');
  return found;
}
