import { encodeMail } from '../../bus/envelope.js';
import { FORMAT } from '../../bus/stored.js';
import type { Clock } from '../../common/clock.js';
import { messageOf } from '../../common/errors.js';
import { limits } from '../../common/limits.js';
import { plainJson } from '../../common/plain-json.js';
import type { Effect } from '../effects.js';
import { type Identity, keyOf } from '../identity.js';
import { type Mail, setAside, WAKE } from '../mail.js';
import type { Order, Result, Turn } from '../order.js';
import type { Definition } from '../registry.js';
import { authorOf, seal } from '../seal.js';
import { alarmIn, type Memory, type Stamp } from '../stored/record.js';
import { Activation } from './activation.js';
import { apply, withinLimit, withoutChild } from './apply.js';
import { fit, Misfit } from './fit.js';

export interface ResidentOptions {
  definition: Definition;
  team: string;
  clock: Clock;
  /** Called when something that it invoked has changed it, so that it needs a turn. */
  onChange(): void;
}

class Halt extends Error {}
class Stillborn extends Error {}

/** A turn while it is made. `turn` is undefined until the machine has come to rest once. */
interface Draft {
  order: Order;
  stamp: Stamp;
  turn?: Turn;
}

/** One machine on this host. A turn applies mail and returns what came of it; it stores and sends nothing. */
export class Resident {
  private activation: Activation | undefined;
  /** Of the turn in which the activation last came to rest. */
  private stamp: Stamp | undefined;
  private changed = false;

  constructor(private readonly options: ResidentOptions) {}

  take(order: Order, stamp: Stamp): Result {
    const last = order.before?.stamp;
    // Its last turn here was never committed, or another host has taken one since.
    if (last?.host !== this.stamp?.host || last?.n !== this.stamp?.n) this.discard();
    const draft: Draft = { order, stamp };
    try {
      if (this.changed) this.takeChange(draft);
      for (let from = 0; from < order.mail.length; ) from = this.handle(draft, from, order.mail.length);
      this.stamp = stamp;
      return draft.turn ?? this.rest(draft, []);
    } catch (error) {
      this.discard();
      if (error instanceof Stillborn) return { stillborn: error.message };
      return { halted: (error instanceof Halt ? error : this.misfit(order, error)).message };
    }
  }

  discard(): void {
    this.activation?.stop();
    this.activation = undefined;
    this.changed = false;
  }

  /** Applies some of the mail between two indexes, and returns the index of the next. */
  private handle(draft: Draft, from: number, to: number): number {
    const { definition } = this.options;
    const { mail } = draft.order;
    const refused: Turn['refused'] = [];
    let next = from;
    try {
      const activation = this.activate(draft);
      for (const each of mail.slice(from, to)) {
        // What could break the activation comes after a rest, so that no earlier message is applied twice.
        if (next > from && activation.hasChildMachines) break;
        const index = next++;
        try {
          apply(activation, definition, each);
        } catch (error) {
          if (!activation.isIntact || definition.mustTake?.(each.envelope)) throw error;
          refused.push({ index, reason: messageOf(error) });
        }
      }
      this.rest(draft, refused);
      return next;
    } catch (error) {
      this.discard();
      if (error instanceof Halt) throw error;
      if (next - from > 1) for (let index = from; index < next; index++) this.handle(draft, index, index + 1);
      else this.recover(draft, from, messageOf(error));
      return Math.max(next, from + 1);
    }
  }

  /** Refuses a message, and goes back to the state from before it. */
  private recover(draft: Draft, index: number, reason: string): void {
    const { envelope } = draft.order.mail[index] as Mail;
    if (this.options.definition.mustTake?.(envelope))
      throw new Halt(`It could not deal with a "${envelope.type}" message: ${reason.replace(/\.$/, '')}.`);
    // A timer whose action fails would fail again at every start.
    const spent = envelope.type === WAKE ? Date.parse(envelope.at) : 0;
    try {
      this.activate(draft, (memory) => ({ ...memory, timers: memory.timers.filter(({ due }) => due > spent) }));
      this.rest(draft, [{ index, reason }]);
    } catch (error) {
      if (draft.turn ?? draft.order.before) throw error;
      throw new Stillborn(`its machine "${draft.order.machine}" cannot start: ${reason}`);
    }
  }

  /** Takes in what an invoked promise or callback did to the machine. */
  private takeChange(draft: Draft): void {
    try {
      this.rest(draft, []);
    } catch (error) {
      const culprit = this.activation?.lastSpeaker;
      this.discard();
      this.activate(draft, (memory) => withoutChild(memory, culprit));
      this.rest(draft, []).effects.push(
        setAside(draft.order.identity.address, `"${culprit}" failed: ${messageOf(error)}`),
      );
    }
  }

  private activate(draft: Draft, mend = (memory: Memory): Memory => memory): Activation {
    if (this.activation) return this.activation;
    const { definition, team, clock, onChange } = this.options;
    const { identity, input } = draft.order;
    const memory = this.memoryIn(draft);
    const check = (snapshot: unknown, effects: readonly Effect[]): void => {
      withinLimit(plainJson(snapshot, 'its state'));
      sendable(identity, effects);
    };
    this.activation = new Activation({
      machine: definition.machine,
      from: memory ? { memory: mend(memory) } : { input },
      name: `${team} ${keyOf(identity)}`,
      clock,
      // Troupe's own machines, which alone have a schema, do nothing that a repeat would show, and are spared this.
      check: definition.accepts ? undefined : check,
      onChange: () => {
        if (!this.changed) onChange();
        this.changed = true;
      },
    });
    return this.activation;
  }

  /** As it last came to rest. What this process stored itself needs no fitting. */
  private memoryIn({ order, turn, stamp }: Draft): Memory | undefined {
    const last = turn ?? order.before;
    if (!last) return undefined;
    const stored = { identity: order.identity, version: last.version, memory: JSON.parse(last.memory) as Memory };
    try {
      return last.stamp?.host === stamp.host
        ? stored.memory
        : fit(this.options.definition, stored, this.options.clock.now());
    } catch (error) {
      throw this.misfit(order, error);
    }
  }

  /** Adds to the turn all that the machine has done since it last came to rest. Throws if that could not be stored. */
  private rest(draft: Draft, refused: Turn['refused']): Turn {
    const { accepts, isFinished, version = 0 } = this.options.definition;
    const { order, stamp, turn } = draft;
    const activation = this.activate(draft);
    const { memory, effects, mishaps } = activation.collectTurn();
    this.changed = false;
    for (const mishap of mishaps) effects.push(setAside(order.identity.address, mishap));
    draft.turn = {
      stamp,
      version,
      memory: withinLimit(accepts ? JSON.stringify(memory) : plainJson(memory, 'its state')),
      effects: (turn?.effects ?? []).concat(sendable(order.identity, effects)),
      refused: (turn?.refused ?? []).concat(refused),
      ...alarmIn(memory),
      finished: memory.timers.length === 0 && isFinished?.(activation.snapshot) === true,
    };
    return draft.turn;
  }

  private misfit({ machine }: Order, error: unknown): Halt {
    const { accepts, version = 0 } = this.options.definition;
    const usual = `Go back to the code that stored it, or give createTeam { machine, version: ${version + 1}, migrate } for it.`;
    const advice = ` ${error instanceof Misfit ? error.remedy : usual}`;
    return new Halt(
      `Its stored state does not fit its machine "${machine}": ${messageOf(error)}.${accepts ? '' : advice}`,
    );
  }
}

/** The effects as they will read once stored. Throws if one of them is too large to be sent. */
function sendable(identity: Identity, effects: readonly Effect[]): Effect[] {
  if (effects.length === 0) return [];
  const text = JSON.stringify(effects);
  // A UTF-16 unit takes at most three bytes, and an envelope adds little.
  if (text.length * 4 > limits.messageBytes) {
    const { mail, events } = seal(authorOf(identity, effects.length, new Date(0).toISOString(), FORMAT), effects);
    for (const envelope of [...mail, ...events.map((event) => event.envelope)]) encodeMail(envelope);
  }
  return JSON.parse(text);
}
