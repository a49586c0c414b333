import { randomUUID } from 'node:crypto';
import type { Bus } from '../bus/bus.js';
import { NEVER_WRITTEN } from '../bus/store.js';
import { messageOf } from '../common/errors.js';
import { Activation } from './activation.js';
import { alarmsOf, isBusy } from './alarms.js';
import { apply, storable, withoutChild } from './apply.js';
import type { Effect } from './effects.js';
import { type Identity, keyOf } from './identity.js';
import type { Jobs } from './jobs.js';
import { type Mail, setAside, WAKE } from './mail.js';
import { flush, needsBlob } from './outbox.js';
import { type ActorRecord, type Memory, recordKey, recordSchema } from './record.js';
import type { Definition, Registry } from './registry.js';
import { Seen } from './seen.js';
import type { Sender } from './sender.js';

export interface HostServices {
  bus: Bus;
  registry: Registry;
  jobs: Jobs;
  sender: Sender;
}

/** `lacks` names a machine that this host cannot run; the mail is then untouched. */
export type TurnResult = { busy: boolean } | { lacks: string };

interface Loaded {
  machine: string;
  definition: Definition;
  input: unknown;
  record: ActorRecord | undefined;
  revision: number;
  /** Whether this host has seen to it that the record's outbox went out. */
  flushed: boolean;
}

interface Turn {
  memory: Memory;
  effects: Effect[];
  blob: boolean;
}

class WriteConflict extends Error {}

/**
 * One machine on this host. A turn applies mail, stores the result on condition that nobody else has stored one, and
 * only then acts. The log delivers mail again until a turn has ended, which is what repairs a crash at any step.
 */
export class Resident {
  private loaded: Loaded | undefined;
  private activation: Activation | undefined;
  private changed = false;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly identity: Identity,
    private readonly services: HostServices,
    /** Wraps each turn, so that the host knows when this machine is at rest. */
    private readonly during: <T>(turn: Promise<T>) => Promise<T>,
  ) {}

  get busy(): boolean {
    const memory = this.loaded?.record?.memory;
    return this.activation !== undefined && memory !== undefined && isBusy(memory);
  }

  take(mail: readonly Mail[]): Promise<TurnResult> {
    return this.inTurn(async () => {
      for (;;) {
        try {
          return await this.takeOnce(mail);
        } catch (error) {
          this.sleep();
          if (!(error instanceof WriteConflict)) throw error;
        }
      }
    });
  }

  sleep(): void {
    this.discard();
    this.loaded = undefined;
  }

  private inTurn<T>(turn: () => Promise<T>): Promise<T> {
    const result = this.queue.then(turn);
    this.queue = result.catch(() => {});
    return this.during(result);
  }

  private async takeOnce(mail: readonly Mail[]): Promise<TurnResult> {
    const loaded = this.loaded ?? (await this.load());
    if ('lacks' in loaded) return loaded;
    if ('outside' in loaded) return { busy: false };
    if ('unknown' in loaded) return this.refuse(mail, loaded.unknown);
    this.loaded = loaded;

    const cursor = loaded.record?.cursor ?? 0;
    const fresh = mail.filter(({ seq }) => seq > cursor);
    if (loaded.record && !loaded.flushed && (fresh.length < mail.length || loaded.record.unprompted)) {
      await flush(this.services.bus, this.services.jobs, loaded.record);
      loaded.flushed = true;
    }
    if (fresh.length > 0) await this.handle(loaded, fresh);
    return { busy: this.busy };
  }

  private async load(): Promise<Loaded | { lacks: string } | { unknown: string } | { outside: true }> {
    const { bus, registry } = this.services;
    const stored = await bus.store.get(recordKey(this.identity), recordSchema);
    const origin = stored ? { machine: stored.value.machine, input: undefined } : await registry.birth(this.identity);
    if (!('machine' in origin)) return origin;
    const { machine, input } = origin;
    if (!registry.machines.includes(machine)) return { lacks: machine };
    const definition = await registry.define(machine, this.identity);
    return {
      machine,
      definition,
      input,
      record: stored?.value,
      revision: stored?.revision ?? NEVER_WRITTEN,
      flushed: false,
    };
  }

  private async refuse(mail: readonly Mail[], reason: string): Promise<TurnResult> {
    await Promise.all(mail.map((each) => this.services.sender.perform(this.identity, this.setAside(each, reason))));
    return { busy: false };
  }

  /** For a machine that has no turn to say it in. */
  private async speak(effects: readonly Effect[]): Promise<void> {
    const { sender } = this.services;
    await sender.perform(this.identity, ...effects.filter(({ kind }) => kind === 'event'));
    for (const each of effects)
      if (each.kind === 'mail')
        await sender.send(each.to, { ...each.body, type: each.type }, { from: this.identity.address });
  }

  /** Mail that piled up shares one write. If the machine fails on it, each message gets a turn of its own. */
  private async handle(loaded: Loaded, mail: readonly Mail[]): Promise<void> {
    const seen = new Seen(this.services.bus.store, keyOf(this.identity), loaded.record ?? { seen: [], spilled: false });
    await seen.recall(mail);
    // Nothing is awaited from here to `collect`, so that what goes wrong there is the mail's doing.
    while (this.changed) await this.storeChange(loaded);
    let turn: Turn;
    try {
      const activation = this.activate(loaded);
      const refusals = mail.flatMap((each) => {
        const reason = seen.admit(each) ? apply(activation, loaded.definition, each) : undefined;
        return reason ? [this.setAside(each, reason)] : [];
      });
      turn = this.collect(loaded, refusals);
    } catch (error) {
      this.discard();
      const [only, ...others] = mail;
      if (!only || others.length > 0) {
        for (const each of mail) await this.handle(loaded, [each]);
        return;
      }
      const memory = loaded.record?.memory;
      // A timer whose action fails would fail again at every start.
      const spent = only.envelope.type === WAKE ? Date.parse(only.envelope.at) : 0;
      const warnings = loaded.definition.onFailure?.(only.envelope, messageOf(error)) ?? [];
      try {
        this.activate(loaded, memory && { ...memory, timers: memory.timers.filter(({ due }) => due > spent) });
        turn = this.collect(loaded, [this.setAside(only, messageOf(error)), ...warnings]);
      } catch {
        this.discard();
        // No message can be taken until the machine's code is put right.
        await this.refuse(mail, `its machine "${loaded.machine}" cannot start: ${messageOf(error)}`);
        await this.speak(warnings);
        return;
      }
    }
    await this.commit(loaded, turn, { mail, seen });
  }

  /** Stores what an invoked promise or callback did to the machine. */
  private async storeChange(loaded: Loaded): Promise<void> {
    while (this.changed) {
      let turn: Turn;
      try {
        turn = this.collect(loaded, []);
      } catch (error) {
        const culprit = this.activation?.lastSpeaker;
        this.discard();
        this.activate(loaded, loaded.record && withoutChild(loaded.record.memory, culprit));
        turn = this.collect(loaded, [setAside(this.identity.address, `"${culprit}" failed: ${messageOf(error)}`)]);
      }
      await this.commit(loaded, turn);
    }
  }

  private noteChange(): void {
    if (this.changed) return;
    this.changed = true;
    this.inTurn(async () => this.loaded && this.storeChange(this.loaded)).catch((error: unknown) => {
      this.sleep();
      if (!(error instanceof WriteConflict)) this.services.bus.fail(error);
    });
  }

  private activate({ definition, record, input }: Loaded, memory = record?.memory): Activation {
    this.activation ??= new Activation({
      machine: definition.machine,
      from: memory ? { memory } : { input },
      name: `${this.services.bus.subjects.team} ${keyOf(this.identity)}`,
      now: Date.now,
      onChange: () => this.noteChange(),
    });
    return this.activation;
  }

  private discard(): void {
    this.activation?.stop();
    this.activation = undefined;
    this.changed = false;
  }

  private collect(loaded: Loaded, more: readonly Effect[]): Turn {
    const { memory, effects: asked } = this.activate(loaded).collectTurn();
    this.changed = false;
    const effects = [...asked, ...more];
    const author = { identity: this.identity, sender: keyOf(this.identity), sent: effects.length, at: '' };
    return { memory: storable(memory, loaded.definition), effects, blob: needsBlob(author, effects) };
  }

  private async commit(loaded: Loaded, turn: Turn, taken?: { mail: readonly Mail[]; seen: Seen }): Promise<void> {
    const { bus, jobs } = this.services;
    const { identity } = this;
    const { memory, effects } = turn;
    const before = loaded.record;
    const blob = turn.blob ? `outbox-${randomUUID()}` : undefined;
    if (blob) await bus.blobs.put(blob, { effects });
    const record: ActorRecord = {
      identity,
      machine: loaded.machine,
      memory,
      cursor: taken?.mail.at(-1)?.seq ?? before?.cursor ?? 0,
      ...((await taken?.seen.settle()) ?? { seen: before?.seen ?? [], spilled: before?.spilled ?? false }),
      sent: (before?.sent ?? 0) + effects.length,
      at: new Date().toISOString(),
      outbox: blob ? { blob } : { effects },
      unprompted: !taken,
      alarms: alarmChanges(alarmsOf(identity, before?.memory), alarmsOf(identity, memory), taken?.mail ?? []),
    };
    const revision = await bus.store.replace(recordKey(identity), record, loaded.revision);
    if (revision === undefined) throw new WriteConflict();
    Object.assign(loaded, { record, revision, flushed: false });
    await flush(bus, jobs, record);
    loaded.flushed = true;
  }

  private setAside({ seq, envelope }: Mail, reason: string): Effect {
    return setAside(this.identity.address, reason, { seq, text: JSON.stringify(envelope) });
  }
}

/** An alarm that has rung is spent: it is set again if it is still wanted, and cleared if nobody knows it any more. */
function alarmChanges(before: string[], after: string[], mail: readonly Mail[]): ActorRecord['alarms'] {
  const rung = mail.flatMap(({ envelope: { type, body } }) =>
    type === WAKE && typeof body.alarm === 'string' && /^alarm(\.[-/=\w]+)+$/.test(body.alarm) ? [body.alarm] : [],
  );
  return {
    set: after.filter((key) => !before.includes(key) || rung.includes(key)),
    clear: [...new Set([...before, ...rung])].filter((key) => !after.includes(key)),
  };
}
