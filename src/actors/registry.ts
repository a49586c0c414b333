import type { AnyMachineSnapshot, AnyStateMachine } from 'xstate';
import type { z } from 'zod';
import type { Envelope } from '../bus/envelope.js';
import { codeOf, messageOf } from '../common/errors.js';
import type { Effect } from './effects.js';
import type { Identity } from './identity.js';

/** A machine's state as it is stored. `children` are XState's persisted snapshots of its actors, by id. */
export interface StoredState {
  value: unknown;
  context: Record<string, unknown>;
  children?: Record<string, unknown>;
}

/** A machine whose stored states outlast changes to its code. */
export interface VersionedMachine {
  machine: AnyStateMachine;
  /** A whole number from 1, stored with each state. Raise it when older states no longer fit. */
  version?: number;
  /** Brings a state up to `version`. `from` is the version that stored it, or 0 if that had none. */
  migrate?(state: StoredState, from: number): StoredState;
}

export interface Definition extends VersionedMachine {
  /** What a stored context must be. */
  context?: z.ZodType;
  /**
   * The events that it understands. One that fits is never set aside, even where the machine's state ignores it.
   * Without this, an event is set aside when no transition takes it.
   */
  accepts?: z.ZodType<{ type: string }>;
  /** Brings an event up from the format in which it was sent. */
  migrateMail?(event: Record<string, unknown>, from: number): unknown;
  /** Mail on which others wait. If the machine cannot take it, the machine halts, and the mail is not set aside. */
  mustTake?(envelope: Envelope): boolean;
  /** Whether a part expects no more mail. It is then archived, until some comes after all. */
  isFinished?(snapshot: AnyMachineSnapshot): boolean;
}

/** Who exists, and which machine each is: all that the host needs to know about a team. */
export interface Registry {
  /** The names of the machines that this process can run. */
  machines: readonly string[];
  /** Whether a machine only decides. It then runs where its turns are committed, and takes mail that is not committed yet. */
  isPure(machine: string): boolean;
  /** For an identity with no record yet: what it begins as, why there is no such one, or that it reads its own mail. */
  birth(identity: Identity): Promise<{ machine: string; input?: unknown } | { unknown: string } | { outside: true }>;
  define(machine: string, identity: Identity): Promise<Definition>;
  /** The events that say that a machine has halted at some mail or, with no `halt`, that it goes on. */
  reportHalt(identity: Identity, since: number, halt?: { cause: string; at: Envelope }): Promise<Effect[]>;
}

/** A machine halts while something that it needs is damaged or missing. Any other error is thrown on. */
export function haltedBy(error: unknown): { halted: string } {
  if (codeOf(error) !== 'damaged-record' && codeOf(error) !== 'missing-record') throw error;
  return { halted: messageOf(error) };
}
