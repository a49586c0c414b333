import type { AnyStateMachine } from 'xstate';
import type { z } from 'zod';
import type { Envelope } from '../bus/envelope.js';
import type { Effect } from './effects.js';
import type { Identity } from './identity.js';

export interface Definition {
  machine: AnyStateMachine;
  /**
   * The events that it understands. One that fits is never set aside, even where the machine's state ignores it.
   * Without this, an event is set aside when no transition takes it.
   */
  accepts?: z.ZodType<{ type: string }>;
  /** Mail and events for those who would wait in vain, when it fails on a message and that is set aside. */
  onFailure?(envelope: Envelope, cause: string): Effect[];
}

/** Who exists, and which machine each is: all that the host needs to know about a team. */
export interface Registry {
  /** The names of the machines that this process can run. */
  machines: readonly string[];
  /** For an identity with no record yet: what it begins as, why there is no such one, or that it reads its own mail. */
  birth(identity: Identity): Promise<{ machine: string; input?: unknown } | { unknown: string } | { outside: true }>;
  define(machine: string, identity: Identity): Promise<Definition>;
}
