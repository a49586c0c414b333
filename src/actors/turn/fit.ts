// Brings a stored state to the code that is to run it. XState alone would drop a timer or a child that it no longer
// knows, and leave the machine waiting for it.
import { isDeepStrictEqual } from 'node:util';
import { type AnyActorLogic, type AnyStateMachine, type AnyStateNode, createActor, type StateValue } from 'xstate';
import { z } from 'zod';
import { faultsOf, messageOf } from '../../common/errors.js';
import { digest } from '../../common/slug.js';
import { keyOf } from '../identity.js';
import type { Definition, StoredState } from '../registry.js';
import { type ActorRecord, type Memory, memorySchema, type Timer } from '../stored/record.js';

type Fitted = Pick<ActorRecord, 'identity' | 'version' | 'memory'>;
type Snapshot = Memory['snapshot'];
type Invocation = AnyStateNode['invoke'][number];

const AFTER = /^xstate\.after\.([^.]+)\./;
const childSchema = z.looseObject({ src: z.string(), snapshot: z.unknown() });
type Child = z.infer<typeof childSchema>;

/** The state cannot be made to fit. `remedy` is what the author of the code can do. */
export class Misfit extends Error {
  constructor(
    message: string,
    readonly remedy: string,
  ) {
    super(message);
  }
}

/** Throws, with the cause, if the state cannot be made to fit. */
export function fit(definition: Definition, record: Fitted, now: number): Memory {
  const { machine, version = 0, migrate, context } = definition;
  const from = record.version;
  if (from > version) {
    const cause = `its state has version ${from}, and its code ${version ? `only ${version}` : 'has none'}`;
    throw new Misfit(cause, 'Go back to the code that stored it.');
  }
  if (from < version && from > 0 && !migrate)
    throw new Misfit(`its state has version ${from}, and has no migration`, 'Give createTeam a `migrate` for it.');
  const isMigrated = from < version && migrate !== undefined;
  let snapshot = isMigrated ? migrated(record, migrate, context !== undefined) : record.memory.snapshot;
  const fault = context?.safeParse(snapshot.context).error;
  if (fault) throw new Error(`its stored context does not fit (${faultsOf(fault)})`);
  const fitting = new Fitting(record.memory, isMigrated, now, `${keyOf(record.identity)} ${version}`);
  snapshot = fitting.machine(machine, snapshot, [], false);
  return { snapshot, timers: fitting.timers, invocations: fitting.invocations };
}

function migrated(
  { memory: { snapshot }, version }: Fitted,
  migrate: NonNullable<Definition['migrate']>,
  isTroupes: boolean,
): Snapshot {
  const remedy = 'Mend `migrate`.';
  let state: unknown;
  try {
    state = migrate(structuredClone(snapshot) as StoredState, version);
  } catch (error) {
    throw isTroupes ? error : new Misfit(`\`migrate\` threw (${messageOf(error)})`, remedy);
  }
  if (!(state instanceof Object && 'context' in state))
    throw new Misfit('`migrate` must return { value, context }', remedy);
  return memorySchema.shape.snapshot.parse({ ...snapshot, ...state });
}

/** The `after` timers and the invocations of a machine's active states, each under a name that lasts. */
export function declaredBy(
  nodes: readonly AnyStateNode[],
  path: readonly string[],
): { timers: Map<string, AnyStateNode['after'][number]>; invocations: Map<string, Invocation> } {
  return {
    timers: new Map(nodes.flatMap(({ after }) => after.map((each) => [nameOf(path, each.eventType), each]))),
    invocations: new Map(nodes.flatMap(({ invoke }) => invoke.map((each) => [nameOf(path, each.id, each.src), each]))),
  };
}

/** A timer follows the code by itself. An invocation may have effects, so only a migration stops or starts one. */
class Fitting {
  timers: Timer[];
  readonly invocations: Memory['invocations'] = {};

  constructor(
    private readonly stored: Memory,
    private readonly isMigrated: boolean,
    private readonly now: number,
    private readonly keySeed: string,
  ) {
    this.timers = [...stored.timers];
  }

  machine(machine: AnyStateMachine, snapshot: Snapshot, path: string[], isNew: boolean): Snapshot {
    let state: ReturnType<AnyStateMachine['resolveState']>;
    try {
      state = machine.resolveState({ value: snapshot.value as StateValue, context: snapshot.context });
    } catch (error) {
      throw new Error(`its code has no state ${JSON.stringify(snapshot.value)} (${messageOf(error)})`);
    }
    if (snapshot.status !== 'active') return snapshot;
    const { timers, invocations } = declaredBy(state._nodes, path);
    this.fitTimers(machine, snapshot, path, timers, isNew);
    return { ...snapshot, value: state.value, children: this.fitChildren(machine, snapshot, path, invocations) };
  }

  private fitTimers(
    machine: AnyStateMachine,
    { context, value }: Snapshot,
    path: string[],
    declared: ReturnType<typeof declaredBy>['timers'],
    isNew: boolean,
  ): void {
    const own = this.timers.filter(({ id, source }) => AFTER.test(id) && nameOf(source) === nameOf(path));
    const outdated = own.filter(({ id }) => !declared.has(nameOf(path, id)));
    this.timers = this.timers.filter((timer) => !outdated.includes(timer));
    const msOf = (delay: unknown): number => {
      const given = typeof delay === 'string' ? (machine.implementations.delays[delay] ?? Number(delay)) : delay;
      return Number(typeof given === 'function' ? given({ context, event: { type: 'xstate.init' } }) : given);
    };
    const isMoved = !isDeepStrictEqual(value, this.stored.snapshot.value) && path.length === 0;
    // The time that it has waited already counts.
    const [since = this.now] = outdated.map(({ id, due }) => due - msOf(AFTER.exec(id)?.[1])).filter(Number.isFinite);
    for (const [name, { eventType: id, delay }] of declared) {
      if (own.some((timer) => timer.id === id) || !(isNew || this.wasAdded(name, outdated.length > 0 || isMoved)))
        continue;
      const due = Math.ceil(since + msOf(delay));
      if (Number.isFinite(due)) this.timers.push({ id, due, source: path, target: path, event: { type: id } });
    }
  }

  private fitChildren(
    machine: AnyStateMachine,
    { context, children: stored }: Snapshot,
    path: string[],
    declared: Map<string, Invocation>,
  ): Snapshot['children'] {
    const children: Snapshot['children'] = {};
    const entries = Object.entries(z.record(z.string(), childSchema).parse(stored));
    const unknown = entries.filter(([id, { src }]) => !declared.has(nameOf(path, id, src)));
    const missing = new Map(
      [...declared].filter(([name]) => this.wasAdded(name, unknown.length > 0 || this.isMigrated)),
    );
    for (const [id, child] of entries) {
      const name = nameOf(path, id, child.src);
      const invocation = declared.get(name);
      missing.delete(name);
      try {
        if (!invocation && this.wasInvoked(name, id)) throw new Error(`its code no longer invokes "${id}"`);
        children[id] = this.child(machine, child, [...path, id], false);
      } catch (error) {
        const isReplaceable = this.isMigrated && (invocation || this.wasInvoked(name, id));
        if (isActive(child) && !isReplaceable) throw error;
        this.timers = this.timers.filter(({ source }) => !nameOf(source).startsWith(nameOf([...path, id])));
        if (invocation && isActive(child)) missing.set(name, invocation);
      }
    }
    for (const { id, src, input, systemId } of missing.values()) {
      if (!this.isMigrated) throw new Error(`its code invokes "${id}" in its present state, which it never started`);
      const given = typeof input === 'function' ? input({ context, event: { type: 'xstate.init' } } as never) : input;
      const snapshot = createActor(logicOf(machine, String(src)), { input: given }).getPersistedSnapshot();
      children[id] = this.child(machine, childSchema.parse({ src, systemId, snapshot }), [...path, id], true);
    }
    return children;
  }

  private child(parent: AnyStateMachine, child: Child, path: string[], isNew: boolean): Child {
    const logic = logicOf(parent, child.src);
    if ('resolveState' in logic) {
      const snapshot = memorySchema.shape.snapshot.parse(child.snapshot);
      return {
        ...child,
        snapshot: this.machine(logic as AnyStateMachine, snapshot, path, isNew),
      };
    }
    const place = JSON.stringify(path);
    const key = (!isNew && this.stored.invocations[place]) || digest(`${this.keySeed} ${place} ${child.src}`, 32);
    if (isActive(child)) this.invocations[place] = key;
    return child;
  }

  /** Format 1 kept no list. There it goes by signs of a change, such as that something else has gone. */
  private wasAdded(name: string, seemsSo: boolean): boolean {
    return this.stored.declared ? !this.stored.declared.includes(name) : seemsSo;
  }

  /** As opposed to spawned. XState names an invocation with no id by its number and its state. */
  private wasInvoked(name: string, id: string): boolean {
    return this.stored.declared?.includes(name) ?? /^\d+\./.test(id);
  }
}

/** Logic of a user's own may store anything, with or without a status. */
function isActive({ snapshot }: Child): boolean {
  return !['done', 'error', 'stopped'].includes(Object(snapshot).status);
}

function logicOf(machine: AnyStateMachine, src: string): AnyActorLogic {
  const [, index, node] = /^xstate\.invoke\.(\d+)\.(.*)/.exec(src) ?? [];
  const inline =
    node === undefined ? undefined : [machine.getStateNodeById(node).config.invoke].flat()[Number(index)]?.src;
  const logic = inline ?? machine.implementations.actors[src];
  if (typeof logic !== 'object') throw new Error(`its code has no actor "${src}"`);
  return logic as AnyActorLogic;
}

function nameOf(path: readonly string[], ...rest: unknown[]): string {
  return `${path.map((id) => `${id}/`).join('')}${rest.join(' ')}`;
}
