import type { Bus } from '../bus/bus.js';
import { NEVER_WRITTEN } from '../bus/store.js';
import { FORMAT } from '../bus/stored.js';
import { codeOf, messageOf } from '../common/errors.js';
import { plainJson } from '../common/plain-json.js';
import { Activation } from './activation.js';
import { alarmChanges, isBusy } from './alarms.js';
import { apply, withinLimit, withoutChild } from './apply.js';
import { archive, isSuperseded, readRecord } from './archive.js';
import type { Effect } from './effects.js';
import { fit, Misfit } from './fit.js';
import { type Identity, keyOf } from './identity.js';
import { isJobKey } from './job.js';
import type { Jobs } from './jobs.js';
import { type Mail, setAside, WAKE, wake } from './mail.js';
import { flush, needsBlob } from './outbox.js';
import { type ActorRecord, type Memory, recordKey } from './record.js';
import type { Definition, Registry } from './registry.js';
import { Seen } from './seen.js';
import type { Sender } from './sender.js';

export interface HostServices {
  bus: Bus;
  registry: Registry;
  jobs: Jobs;
  sender: Sender;
}

/** `lacks` names a machine that this host cannot run, and `halted` says why it cannot go on. The mail then waits. */
export type TurnResult = { busy: boolean } | { lacks: string } | { halted: string };

interface Loaded {
  machine: string;
  definition: Definition;
  input: unknown;
  record: ActorRecord | undefined;
  /** The record's, as the present code needs it. */
  memory: Memory | undefined;
  revision: number;
  isHot: boolean;
  /** Whether this host has seen to it that the record's outbox went out. */
  flushed: boolean;
}

interface Turn {
  memory: Memory;
  effects: Effect[];
  blob: boolean;
  finished: boolean;
}

class WriteConflict extends Error {}
class Halt extends Error {}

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
    const memory = this.loaded?.memory;
    return this.activation !== undefined && memory !== undefined && isBusy(memory);
  }

  take(mail: readonly Mail[]): Promise<TurnResult> {
    return this.inTurn(async () => {
      for (;;) {
        try {
          return await this.takeOnce(mail);
        } catch (error) {
          this.sleep();
          const isDamage = codeOf(error) === 'damaged-record' || codeOf(error) === 'missing-record';
          if (isDamage || error instanceof Halt) return { halted: messageOf(error) };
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
    const loaded = this.loaded ?? (await this.load(mail));
    if (!('definition' in loaded)) return loaded;
    this.loaded = loaded;

    const { record } = loaded;
    if (record && !loaded.flushed && (record.unprompted || mail.some(({ seq }) => seq <= record.cursor)))
      await this.carryOut(loaded, record);
    // A log that was put back from a backup uses places again, so the time counts too.
    const takenUntil = record ? (record.cursorTime ?? Date.parse(record.at) + 1) : 0;
    const fresh = mail.filter(({ seq, time }) => seq > (record?.cursor ?? 0) || time > takenUntil);
    // The host that stored the turn may have died before it set the alarm that starts this work again.
    if (fresh.length === 0 && !this.activation && loaded.memory && isBusy(loaded.memory))
      await wake(this.services.bus, [{ identity: this.identity }]);
    while (fresh.length > 0) fresh.splice(0, await this.handle(loaded, fresh));
    return { busy: this.busy };
  }

  /** Resolves with a result if there is no machine here to take the mail. */
  private async load(mail: readonly Mail[]): Promise<Loaded | TurnResult> {
    const { bus, registry } = this.services;
    const { record, revision, isHot, retired } = await readRecord(bus, this.identity);
    if (retired)
      return Promise.all(jobsEndedBy(mail).map((key) => bus.store.remove(key))).then(() => ({ busy: false }));
    const origin = record ? { machine: record.machine, input: undefined } : await registry.birth(this.identity);
    if ('outside' in origin) return { busy: false };
    if ('unknown' in origin) return this.refuse(mail, origin.unknown);
    const { machine, input } = origin;
    if (!registry.machines.includes(machine)) return { lacks: machine };
    const definition = await registry.define(machine, this.identity);
    try {
      const memory = record && fit(definition, record, bus.clock.now());
      return { machine, definition, input, record, memory, revision, isHot, flushed: !isHot };
    } catch (error) {
      throw misfit(machine, definition, error);
    }
  }

  private async refuse(mail: readonly Mail[], reason: string): Promise<TurnResult> {
    await Promise.all(mail.map((each) => this.services.sender.perform(this.identity, this.setAside(each, reason))));
    return { busy: false };
  }

  /** Mail that piled up shares one write. Resolves with how many of the messages it has dealt with. */
  private async handle(loaded: Loaded, mail: readonly Mail[]): Promise<number> {
    const { definition } = loaded;
    const kept = loaded.record ?? { seen: [], spilled: false };
    const seen = new Seen(this.services.bus.archive, keyOf(this.identity), kept);
    await seen.recall(mail);
    // Nothing is awaited from here to `collect`, so that what goes wrong there is the mail's doing.
    while (this.changed) await this.storeChange(loaded);
    const taken: Mail[] = [];
    let turn: Turn;
    try {
      const activation = this.activate(loaded);
      const refusals: Effect[] = [];
      for (const each of mail) {
        // What could break the activation gets a turn of its own, so that no earlier message is applied twice.
        if (taken.length > 0 && activation.hasChildMachines) break;
        taken.push(each);
        try {
          if (seen.admit(each)) apply(activation, definition, each);
        } catch (error) {
          if (!activation.isIntact || definition.mustTake?.(each.envelope)) throw error;
          refusals.push(this.setAside(each, messageOf(error)));
        }
      }
      turn = this.collect(loaded, refusals);
    } catch (error) {
      this.discard();
      const [only] = mail;
      if (!only || taken.length > 1) {
        for (const each of taken) await this.handle(loaded, [each]);
        return taken.length;
      }
      const recovered = this.recover(loaded, only, messageOf(error));
      if ('cause' in recovered) return this.refuse([only], recovered.cause).then(() => 1);
      [turn, taken[0]] = [recovered, only];
    }
    await this.commit(loaded, turn, { mail: taken, seen });
    return taken.length;
  }

  /** A turn that only sets a message aside, on the state from before it. */
  private recover(loaded: Loaded, mail: Mail, cause: string): Turn | { cause: string } {
    const { type, at } = mail.envelope;
    const { memory, definition, machine } = loaded;
    if (definition.mustTake?.(mail.envelope))
      throw new Halt(`It could not deal with a "${type}" message: ${cause.replace(/\.$/, '')}.`);
    // A timer whose action fails would fail again at every start.
    const spent = type === WAKE ? Date.parse(at) : 0;
    try {
      this.activate(loaded, memory && { ...memory, timers: memory.timers.filter(({ due }) => due > spent) });
      return this.collect(loaded, [this.setAside(mail, cause)]);
    } catch (error) {
      this.discard();
      if (memory) throw misfit(machine, definition, error);
      return { cause: `its machine "${machine}" cannot start: ${cause}` };
    }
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
        this.activate(loaded, loaded.memory && withoutChild(loaded.memory, culprit));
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

  private activate(loaded: Loaded, memory = loaded.memory): Activation {
    const { subjects, clock } = this.services.bus;
    const check = (snapshot: unknown, effects: readonly Effect[]): void => {
      withinLimit(plainJson(snapshot, 'its state'));
      needsBlob(this.identity, effects);
    };
    this.activation ??= new Activation({
      machine: loaded.definition.machine,
      from: memory ? { memory } : { input: loaded.input },
      name: `${subjects.team} ${keyOf(this.identity)}`,
      clock,
      // Troupe's own machines, which alone have a schema, do nothing that a repeat would show, and are spared this.
      check: loaded.definition.accepts ? undefined : check,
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
    const { accepts, isFinished } = loaded.definition;
    const activation = this.activate(loaded);
    const { memory, effects: asked, mishaps } = activation.collectTurn();
    this.changed = false;
    const effects = [...asked, ...more, ...mishaps.map((mishap) => setAside(this.identity.address, mishap))];
    return {
      memory: JSON.parse(withinLimit(accepts ? JSON.stringify(memory) : plainJson(memory, 'its state'))),
      effects,
      blob: needsBlob(this.identity, effects),
      finished: memory.timers.length === 0 && isFinished?.(activation.snapshot) === true,
    };
  }

  private async commit(loaded: Loaded, turn: Turn, taken?: { mail: readonly Mail[]; seen: Seen }): Promise<void> {
    const { bus } = this.services;
    const { identity } = this;
    const { memory, effects } = turn;
    const { record: before } = loaded;
    const mail = taken?.mail ?? [];
    const blob = turn.blob ? `outbox-${bus.clock.newId()}` : undefined;
    if (blob) await bus.blobs.put(blob, { effects });
    const record: ActorRecord = {
      format: FORMAT,
      identity,
      machine: loaded.machine,
      version: loaded.definition.version ?? 0,
      turn: (before?.turn ?? 0) + 1,
      memory,
      cursor: mail.at(-1)?.seq ?? before?.cursor ?? 0,
      cursorTime: taken ? Math.max(before?.cursorTime ?? 0, ...mail.map(({ time }) => time)) : before?.cursorTime,
      ...((await taken?.seen.settle()) ?? { seen: before?.seen ?? [], spilled: before?.spilled ?? false }),
      sent: (before?.sent ?? 0) + effects.length,
      at: new Date(bus.clock.now()).toISOString(),
      outbox: blob ? { blob } : { effects },
      unprompted: !taken,
      alarms: alarmChanges(identity, before?.memory, memory, mail),
      endedJobs: jobsEndedBy(mail),
      unfenced: (identity.part !== undefined && !loaded.isHot) || undefined,
      finished: turn.finished || undefined,
    };
    const revision = await bus.store.replace(recordKey(identity), record, loaded.revision);
    if (revision === undefined || (record.unfenced && (await isSuperseded(bus, record)))) throw new WriteConflict();
    Object.assign(loaded, { record, memory, revision, isHot: true, flushed: false });
    await this.carryOut(loaded, record);
  }

  private async carryOut(loaded: Loaded, record: ActorRecord): Promise<void> {
    const { bus, jobs } = this.services;
    await flush(bus, jobs, record);
    loaded.flushed = true;
    if (!record.finished) return;
    await archive(bus, record, loaded.revision);
    Object.assign(loaded, { revision: NEVER_WRITTEN, isHot: false });
  }

  private setAside({ seq, envelope }: Mail, reason: string): Effect {
    return setAside(this.identity.address, reason, { seq, text: JSON.stringify(envelope) });
  }
}

function misfit(name: string, { accepts, version = 0 }: Definition, error: unknown): Halt {
  const usual = `Go back to the code that stored it, or give createTeam { machine, version: ${version + 1}, migrate } for it.`;
  const advice = ` ${error instanceof Misfit ? error.remedy : usual}`;
  return new Halt(`Its stored state does not fit its machine "${name}": ${messageOf(error)}.${accepts ? '' : advice}`);
}

function jobsEndedBy(mail: readonly Mail[]): string[] {
  return mail.map(({ envelope }) => envelope.id).filter(isJobKey);
}
