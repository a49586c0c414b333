import {
  type AnyActor,
  type AnyActorRef,
  type AnyEventObject,
  type AnyStateMachine,
  createActor,
  type InspectionEvent,
  type Snapshot,
} from 'xstate';
import { digest } from '../common/slug.js';
import { type Effect, hostHooks } from './effects.js';
import type { Memory, Timer } from './record.js';

export interface ActivationOptions {
  machine: AnyStateMachine;
  /** What it knew when it fell asleep, or the input with which it begins life. */
  from: { memory: Memory } | { input: unknown };
  /** Sets its effect keys apart from those of every other machine. */
  name: string;
  now(): number;
  /** Called when it changes with no mail, because something that it invoked has spoken. */
  onChange(): void;
}

type Scheduled = Parameters<AnyActor['system']['scheduler']['schedule']>;

/**
 * A machine while it is awake. It does no I/O: timers and effects are only noted, for the host to store. XState itself
 * would neither keep timers in a snapshot nor say which invocation is a repeat. This reaches into its actor system,
 * which is why package.json holds XState to one minor version.
 */
export class Activation {
  private readonly actor: AnyActor;
  private readonly keys = new WeakMap<object, string>();
  private timers: Timer[];
  private effects: Effect[] = [];
  private failure: { error: unknown } | undefined;
  /** What the machine is reacting to, and how many actors it has started for that. */
  private cause = { id: 'start', started: 0 };
  private prompted = true;
  /** The child whose word last changed the machine with no mail. */
  lastSpeaker: string | undefined;

  constructor(private readonly options: ActivationOptions) {
    const { machine, from } = options;
    const memory = 'memory' in from ? from.memory : undefined;
    this.timers = [...(memory?.timers ?? [])];
    this.actor = createActor(machine, {
      // XState revives a snapshot's references in place, and the record must stay as it was read.
      snapshot: memory && (structuredClone(memory.snapshot) as unknown as Snapshot<unknown>),
      input: 'input' in from ? from.input : undefined,
      inspect: (event) => this.inspect(event, memory),
    });
    const { system } = this.actor;
    system.scheduler.schedule = (...scheduled) => this.schedule(...scheduled);
    system.scheduler.cancel = (source, id) => this.cancel(source, id);
    system.scheduler.cancelAll = (source) => this.cancel(source);
    // XState names a child that has no id by a counter, which starts again in each process.
    Object.assign(system, { _bookId: () => crypto.randomUUID() });
    hostHooks.set(system, { collect: (effects) => this.collect(effects), keyOf: (actor) => this.keys.get(actor) });
    this.actor.subscribe({ error: (error) => this.fail(error) });
    this.react(memory ? 'restore' : 'start', () => this.actor.start());
  }

  get ended(): boolean {
    return this.actor.getSnapshot().status === 'done';
  }

  /** Unlike XState's `can`, this is true of an event that the machine ignores on purpose. */
  can(event: AnyEventObject): boolean {
    return this.options.machine.getTransitionData(this.actor.getSnapshot(), event).length > 0;
  }

  /** Throws what the machine threw, after which the activation is of no more use. */
  deliver(event: AnyEventObject, cause: string): void {
    this.react(cause, () => this.actor.send(event));
  }

  /** Fires the timers that are due by then. One that is set meanwhile waits for another call. */
  fireTimers(until: number): void {
    for (const timer of this.timers.filter(({ due }) => due <= until).sort((a, b) => a.due - b.due)) {
      if (!this.timers.includes(timer)) continue;
      this.timers = this.timers.filter((other) => other !== timer);
      this.react(`${timer.id}@${timer.due}`, () => this.actorAt(timer.target)?.send(timer.event));
    }
  }

  /** Its state now, and the effects that it has asked for since the last call. Throws if the machine has failed. */
  collectTurn(): { memory: Memory; effects: Effect[] } {
    if (this.failure) throw this.failure.error;
    refuseInlineChildren(this.actor);
    const invocations = this.underWay(this.actor).map((actor) => [JSON.stringify(pathOf(actor)), this.keys.get(actor)]);
    const snapshot = this.actor.getPersistedSnapshot() as unknown as Memory['snapshot'];
    const { effects } = this;
    this.effects = [];
    return { memory: { snapshot, timers: [...this.timers], invocations: Object.fromEntries(invocations) }, effects };
  }

  stop(): void {
    this.prompted = true;
    this.actor.stop();
  }

  private react(cause: string, action: () => void): void {
    this.cause = { id: cause, started: 0 };
    this.prompted = true;
    action();
    if (this.failure) {
      this.stop();
      throw this.failure.error;
    }
    this.prompted = false;
  }

  private inspect(event: InspectionEvent, memory: Memory | undefined): void {
    if (event.type === '@xstate.actor') {
      const path = pathOf(event.actorRef as AnyActorRef);
      if (path.length === 0) return;
      const kept = this.cause.id === 'start' ? memory?.invocations[JSON.stringify(path)] : undefined;
      this.keys.set(
        event.actorRef,
        kept ?? digest(`${this.options.name} ${this.cause.id} ${this.cause.started++}`, 32),
      );
    } else if (event.type === '@xstate.event' && !this.prompted) {
      const speaker = event.sourceRef && this.keys.get(event.sourceRef);
      if (speaker && speaker !== this.cause.id) {
        // A promise speaks once, so its key alone is a stable cause. Anything else may speak again after a wake.
        const once = /^xstate\.(promise|done|error)\./.test(event.event.type);
        this.cause = { id: once ? speaker : `${speaker} ${crypto.randomUUID()}`, started: 0 };
        this.lastSpeaker = pathOf(event.sourceRef as AnyActorRef)[0];
      }
      this.options.onChange();
    }
  }

  private collect(effects: readonly Effect[]): void {
    for (const effect of effects) this.effects.push(effect);
  }

  private fail(error: unknown): void {
    this.failure = { error };
  }

  private schedule(...[source, target, event, delay, id = `${this.cause.id}.${this.timers.length}`]: Scheduled): void {
    if (!Number.isFinite(delay)) return;
    const due = this.options.now() + Math.ceil(delay);
    this.timers.push({ id, due, source: pathOf(source), target: pathOf(target), event: { ...event } });
  }

  private cancel(source: AnyActorRef, id?: string): void {
    const path = JSON.stringify(pathOf(source));
    this.timers = this.timers.filter(
      (timer) => JSON.stringify(timer.source) !== path || (id !== undefined && timer.id !== id),
    );
  }

  private actorAt(path: readonly string[]): AnyActorRef | undefined {
    return path.reduce<AnyActorRef | undefined>((actor, id) => actor?.getSnapshot().children?.[id], this.actor);
  }

  /** The promises, callbacks and observables that are running. A child machine at rest needs no waking. */
  private underWay(actor: AnyActorRef): AnyActorRef[] {
    const snapshot = actor.getSnapshot();
    if (snapshot.status !== 'active') return [];
    if (!snapshot.children) return [actor];
    return Object.values<AnyActorRef | undefined>(snapshot.children).flatMap((child) =>
      child ? this.underWay(child) : [],
    );
  }
}

/** Only XState's development build refuses to store one. The other stores something that never starts again. */
function refuseInlineChildren(actor: AnyActorRef): void {
  for (const child of Object.values<AnyActorRef | undefined>(actor.getSnapshot()?.children ?? {})) {
    if (!child) continue;
    if (typeof child.src !== 'string')
      throw new Error(
        `its child "${child.id}" cannot be stored: name its logic in setup({ actors }), and spawn that name`,
      );
    refuseInlineChildren(child);
  }
}

function pathOf(actor: AnyActorRef): string[] {
  return actor._parent ? [...pathOf(actor._parent), actor.id] : [];
}
