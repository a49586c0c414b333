import type { ActionArgs, ActionFunction, EventObject, MachineContext } from 'xstate';
import { envelopeOf, perform } from '../../actors/effects.js';
import { replyTo, threadOf } from './letter.js';

/** An action that answers the mail in hand on its thread, exactly once, whether a person or a member sent it. */
export function reply<Context extends MachineContext, Cause extends EventObject, Event extends EventObject>(
  text: string | ((args: ActionArgs<Context, Cause, Event>) => string),
): ActionFunction<Context, Cause, Event, undefined, never, never, never, never, never> {
  return (args) => {
    const envelope = envelopeOf(args.event);
    if (!envelope) throw new TypeError(`reply() answers mail, and the event "${args.event.type}" was none`);
    const asker = { from: envelope.from, thread: threadOf(envelope) };
    perform(args, replyTo(asker, { text: typeof text === 'function' ? text(args) : text }));
  };
}
