import type { Bus } from '../../bus/bus.js';
import { afterDropping, afterTurn, takenUntil } from '../commit/changes.js';
import type { Committer } from '../commit/committer.js';
import type { Records } from '../commit/record-cache.js';
import type { Effect } from '../effects.js';
import { type Identity, keyOf } from '../identity.js';
import { type Mail, placesOf, setAside } from '../mail.js';
import { haltedBy, type Registry } from '../registry.js';
import type { Sender } from '../sender.js';
import { retire } from '../stored/places.js';
import type { PackedRecord } from '../stored/record.js';
import type { Placement } from './placement.js';
import { Seen } from './seen.js';

export interface TurnsParts {
  bus: Bus;
  host: string;
  /** The place at which the term began. */
  term: number;
  registry: Registry;
  sender: Sender;
  placement: Placement;
  records: Records;
  committer: Committer;
  isOpen(): boolean;
}

export interface Delivery {
  /** How many of the messages were dealt with. The rest must wait: no host has the machine, or it has halted. */
  taken: number;
  /** Why its machine cannot go on. */
  halted?: string;
}

/** Gives each machine its turns, one at a time, and hands what comes of them to the committer. */
export class Turns {
  private readonly underWay = new Map<string, Promise<unknown>>();
  private orders = 0;

  constructor(private readonly parts: TurnsParts) {}

  /** With no mail, it fetches what something that the machine invoked has done to it. */
  deliver(identity: Identity, mail: readonly Mail[]): Promise<Delivery> {
    return this.inLine(identity, async () => {
      const all = await this.attempt(identity, mail);
      if (!all.halted || mail.length < 2) return all;
      // What comes before the message at which it halts is taken.
      for (const [taken, each] of mail.entries()) {
        const one = await this.attempt(identity, [each]);
        if (one.taken === 0) return { ...one, taken };
      }
      return { taken: mail.length };
    });
  }

  /** `writeOut` resolves once its latest record is no longer in the log alone. */
  retire(identity: Identity, writeOut: () => Promise<void>): Promise<void> {
    const { bus, records, committer } = this.parts;
    return this.inLine(identity, async () => {
      await writeOut();
      await retire(bus, identity);
      records.forget(identity);
      committer.add(afterDropping(identity, []));
    });
  }

  private inLine<T>(identity: Identity, act: () => Promise<T>): Promise<T> {
    const key = keyOf(identity);
    const done = this.underWay.get(key)?.then(act) ?? act();
    const leave = (): void => void (this.underWay.get(key) === ended && this.underWay.delete(key));
    const ended = done.then(leave, leave);
    this.underWay.set(key, ended);
    return done;
  }

  private attempt(identity: Identity, mail: readonly Mail[]): Promise<Delivery> {
    return this.turn(identity, mail).catch((error: unknown) => ({ taken: 0, ...haltedBy(error) }));
  }

  private async turn(identity: Identity, all: readonly Mail[]): Promise<Delivery> {
    const { bus, host, term, registry, placement, records, committer, isOpen } = this.parts;
    const known = await records.get(identity);
    const { record: before } = known;
    if (known.retired) return this.drop(identity, all);
    const mail = before ? all.filter((each) => isFresh(each, before)) : all;
    if (mail.length === 0 && (all.length > 0 || !before)) return { taken: all.length };
    const origin = before ? { machine: before.machine } : await registry.birth(identity);
    if ('outside' in origin) return this.drop(identity, all);
    if ('unknown' in origin) return this.drop(identity, all, origin.unknown);

    const seen = new Seen(bus.archive, keyOf(identity), before);
    if (before?.spilled) await seen.recall(mail);
    const admitted = mail.filter((each) => seen.admit(each));
    const { machine, input } = origin;
    const isPure = registry.isPure(machine);
    // A user's machine may act on its mail at once, so that must be committed first.
    if (!isPure && admitted.some(({ direct }) => direct !== undefined)) await committer.stored();
    const stays = committer.tables.alarm.get(keyOf(identity))?.busy ? before?.stamp?.host : undefined;
    const from = before && { memory: before.memory, version: before.version, stamp: before.stamp };
    const order = { term, n: ++this.orders, identity, machine, input, before: from, mail: admitted };
    const turn = await placement.take(order, isPure ? host : stays, isOpen);
    if (!turn || 'halted' in turn) return { taken: 0, ...turn };
    if ('stillborn' in turn) return this.drop(identity, all, turn.stillborn);

    const refused = turn.refused.map(({ index, reason }) => ({ mail: admitted[index] as Mail, reason }));
    const effects = refused.length > 0 ? turn.effects.concat(await this.setAside(refused)) : turn.effects;
    if (seen.isFull) await committer.stored().then(() => seen.spill());
    const facts = { identity, machine, before, mail, seen: seen.kept, now: bus.clock.now() };
    const changes = afterTurn(facts, { ...turn, effects }, committer.tables.job);
    records.set(known, changes.record as PackedRecord);
    committer.add(changes);
    return { taken: all.length };
  }

  /** With a reason, the mail is set aside. */
  private async drop(identity: Identity, mail: readonly Mail[], reason?: string): Promise<Delivery> {
    const { sender, committer } = this.parts;
    if (reason) await sender.perform(identity, ...(await this.setAside(mail.map((each) => ({ mail: each, reason })))));
    committer.add(afterDropping(identity, mail));
    return { taken: mail.length };
  }

  /** The events that say so. */
  private async setAside(refused: { mail: Mail; reason: string }[]): Promise<Effect[]> {
    const { bus, committer } = this.parts;
    const mail = refused.map((each) => each.mail);
    if (mail.some(({ direct }) => direct !== undefined)) await committer.stored();
    const places = await placesOf(bus, mail);
    return refused.map(({ mail: { envelope }, reason }, index) =>
      setAside(envelope.to, reason, { seq: places[index], text: JSON.stringify(envelope) }),
    );
  }
}

/** Direct mail comes once. A log that was put back from a backup uses places again, so there the time counts too. */
function isFresh({ direct, seq, time }: Mail, record: PackedRecord): boolean {
  return direct !== undefined || seq > record.cursor || time > takenUntil(record);
}
