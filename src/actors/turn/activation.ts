import {
  type AnyActor,
  type AnyActorRef,
  type AnyActorScope,
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  createActor,
  type InspectionEvent,
  isMachineSnapshot,
  type Snapshot,
} from 'xstate';
import type { Clock } from '../../common/clock.js';
import { messageOf } from '../../common/errors.js';
import { digest } from '../../common/slug.js';
import { type Effect, hostHooks } from '../effects.js';
import type { Memory, Timer } from '../stored/record.js';
import { declaredBy } from './fit.js';

export interface ActivationOptions {
  machine: AnyStateMachine;
  /** What it knew when it fell asleep, which XState revives in place, or the input with which it begins life. */
  from: { memory: Memory } | { input: unknown };
  /** Sets its effect keys apart from those of every other machine. */
  name: string;
  clock: Clock;
  /** Throws if a state, or the effects of the step to it, could not be stored. That step is then not taken. */
  check?(snapshot: unknown, effects: readonly Effect[]): void;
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
  /** Of the step that was last refused. */
  private refusal: { error: unknown } | undefined;
  private mishaps: string[] = [];
  /** What the machine is reacting to, and how many actors it has started for that. */
  private cause = { id: 'start', started: 0 };
  private prompted = true;
  private steps = 0;
  /** The child whose word last changed the machine with no mail. */
  lastSpeaker: string | undefined;

  constructor(private readonly options: ActivationOptions) {
    const { machine, from } = options;
    const memory = 'memory' in from ? from.memory : undefined;
    this.timers = [...(memory?.timers ?? [])];
    this.actor = createActor(this.guarded(machine), {
      snapshot: memory?.snapshot as Snapshot<unknown> | undefined,
      input: 'input' in from ? from.input : undefined,
      inspect: (event) => this.inspect(event, memory),
    });
    const { system } = this.actor;
    system.scheduler.schedule = (...scheduled) => this.schedule(...scheduled);
    system.scheduler.cancel = (source, id) => this.cancel(source, id);
    system.scheduler.cancelAll = (source) => this.cancel(source);
    // XState names a child that has no id by a counter, which starts again in each process.
    Object.assign(system, { _bookId: () => options.clock.newId() });
    hostHooks.set(system, { collect: (effects) => this.collect(effects), keyOf: (actor) => this.keys.get(actor) });
    this.actor.subscribe({ error: (error) => this.fail(error) });
    this.react(memory ? 'restore' : 'start', () => this.actor.start());
  }

  get snapshot(): AnyMachineSnapshot {
    return this.actor.getSnapshot();
  }

  /** False once it is of no more use, because an error has reached more than the one step that caused it. */
  get isIntact(): boolean {
    return this.failure === undefined;
  }

  /** An error in one of these leaves the activation broken. */
  get hasChildMachines(): boolean {
    return childrenOf(this.actor).some((child) => child.getSnapshot()?.children);
  }

  /** Unlike XState's `can`, this is true of an event that the machine ignores on purpose. */
  can(event: AnyEventObject): boolean {
    return this.options.machine.getTransitionData(this.actor.getSnapshot(), event).length > 0;
  }

  /** Throws what the machine threw. If it is still intact, it is as it was before the event. */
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

  /** Its state now, with the effects asked for and what has gone wrong with no mail since the last call. */
  collectTurn(): { memory: Memory; effects: Effect[]; mishaps: string[] } {
    if (this.failure) throw this.failure.error;
    refuseInlineChildren(this.snapshot);
    const invocations = this.underWay(this.actor).map((actor) => [JSON.stringify(pathOf(actor)), this.keys.get(actor)]);
    const snapshot = storable(this.actor.getPersistedSnapshot(), this.snapshot) as Memory['snapshot'];
    const { effects, mishaps } = this;
    [this.effects, this.mishaps] = [[], []];
    const declared = declaredIn(this.actor);
    const memory = { snapshot, timers: [...this.timers], invocations: Object.fromEntries(invocations), declared };
    return { memory, effects, mishaps };
  }

  stop(): void {
    this.prompted = true;
    this.actor.stop();
  }

  private react(cause: string, action: () => void): void {
    this.cause = { id: cause, started: 0 };
    this.prompted = true;
    this.steps = 0;
    action();
    if (this.failure) {
      this.stop();
      throw this.failure.error;
    }
    this.prompted = false;
    const { refusal } = this;
    this.refusal = undefined;
    if (refusal) throw refusal.error;
  }

  /** XState would end the actor at an error, and with it all that earlier messages had started. */
  private guarded(machine: AnyStateMachine): AnyStateMachine {
    const transition = (before: AnyMachineSnapshot, event: AnyEventObject, scope: AnyActorScope): unknown => {
      if (event.type === 'xstate.stop') return machine.transition(before, event, scope);
      const deferred: (() => void)[] = [];
      const asked = this.effects.length;
      const isFirst = this.steps++ === 0;
      try {
        const next = machine.transition(before, event, { ...scope, defer: (act) => void deferred.push(act) });
        if (next.status === 'error') throw next.error;
        refuseInlineChildren(next);
        this.options.check?.(storable(machine.getPersistedSnapshot(next), next), this.effects.slice(asked));
        for (const act of deferred) scope.defer(act);
        return next;
      } catch (error) {
        // Mail whose first step was taken cannot be undone here.
        if (this.prompted && !isFirst) throw error;
        this.effects.length = asked;
        for (const child of Object.values<AnyActor>(before.children))
          if (child?.systemId && child.getSnapshot().status === 'active') register(scope.system, child.systemId, child);
        if (this.prompted) this.refusal = { error };
        else this.mishaps.push(`"${this.lastSpeaker}" failed: ${messageOf(error)}`);
        return before;
      }
    };
    return Object.create(machine, { transition: { value: transition } });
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
        this.cause = { id: once ? speaker : `${speaker} ${this.options.clock.newId()}`, started: 0 };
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
    const due = this.options.clock.now() + Math.ceil(delay);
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
    return childrenOf(actor).flatMap((child) => this.underWay(child));
  }
}

/** What a child ended with comes only once, so it is kept as far as JSON can hold it, and not refused for its kind. */
function storable(persisted: unknown, live: Snapshot<unknown>): unknown {
  if (isMachineSnapshot(live)) {
    const { children, ...rest } = persisted as { children: Record<string, { snapshot: unknown }> };
    const stored = Object.entries(children).map(([id, child]) => [
      id,
      { ...child, snapshot: storable(child.snapshot, live.children[id].getSnapshot()) },
    ]);
    return { ...rest, children: Object.fromEntries(stored) };
  }
  const { status, output, error } = Object(persisted) as Snapshot<unknown>;
  if (status !== 'done' && status !== 'error') return persisted;
  return { ...Object(persisted), output: loosely(output), error: loosely(error) };
}

function loosely(value: unknown): unknown {
  try {
    return value instanceof Error || value === undefined ? value : JSON.parse(JSON.stringify(value));
  } catch {
    return undefined;
  }
}

/** Only XState's development build refuses to store one. The other stores something that never starts again. */
function refuseInlineChildren(snapshot: AnyMachineSnapshot | undefined): void {
  for (const child of Object.values<AnyActorRef | undefined>(snapshot?.children ?? {})) {
    if (!child) continue;
    if (typeof child.src !== 'string')
      throw new Error(
        `its child "${child.id}" cannot be stored: name its logic in setup({ actors }), and spawn that name`,
      );
    refuseInlineChildren(child.getSnapshot());
  }
}

/** XState takes a child's system id away as soon as a step means to stop it. */
function register(system: object, id: string, child: AnyActor): void {
  const { _set: set, get } = system as { _set(id: string, actor: AnyActor): void; get(id: string): unknown };
  if (!get(id)) set(id, child);
}

function declaredIn(actor: AnyActorRef): string[] {
  const nodes = actor.getSnapshot()?._nodes;
  if (!nodes) return [];
  const { timers, invocations } = declaredBy(nodes, pathOf(actor));
  return [...timers.keys(), ...invocations.keys(), ...childrenOf(actor).flatMap(declaredIn)];
}

function childrenOf(actor: AnyActorRef): AnyActorRef[] {
  return Object.values<AnyActorRef | undefined>(actor.getSnapshot()?.children ?? {}).filter((child) => !!child);
}

function pathOf(actor: AnyActorRef): string[] {
  return actor._parent ? [...pathOf(actor._parent), actor.id] : [];
}
