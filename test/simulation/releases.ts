// The code that a host runs: the first release, one with a change and no migration, and one that has the migration.
import { createMachine } from 'xstate';
import type { Definition, Registry } from '../../src/actors/registry.js';
import { createRegistry } from '../../src/team/machines.js';
import { machinesOf } from './members.js';
import type { Program } from './program.js';
import type { World } from './world.js';

export type Release = 'first' | 'unfit' | 'migrating';

export function registryOf(world: World, host: Program, stores, release: Release): Registry {
  const change = release === 'first' ? undefined : world.recipe.change;
  const machines = machinesOf(world, host, change);
  const migrate = (state) => (change === 'state' ? renamed(state, 'waiting', 'resting') : state);
  const slowRelay = release === 'migrating' ? { machine: machines.slowRelay, version: 1, migrate } : machines.slowRelay;
  const registry = createRegistry(stores, { ...machines, slowRelay });
  const changeAssignment = assignmentChanges[change];
  if (!changeAssignment) return registry;
  const changed = new Map<Definition, Definition>();
  return {
    ...registry,
    async define(machine, identity) {
      const definition = await registry.define(machine, identity);
      if (machine !== 'troupe.assignment') return definition;
      if (!changed.has(definition)) changed.set(definition, changeAssignment(definition, release === 'migrating'));
      return changed.get(definition);
    },
  };
}

/** What a later Troupe might do to one of its own machines. */
const assignmentChanges: Record<string, (old: Definition, migrates: boolean) => Definition> = {
  approving(old, migrates) {
    const rename = (thing) => renamed(thing, 'approving', 'judged');
    const machine = createMachine(rename(old.machine.config), old.machine.implementations);
    const migrate = (state, from) => ({ ...old.migrate(state, from), value: rename(state.value) });
    return { ...old, machine, ...(migrates && { version: old.version + 1, migrate }) };
  },
  receipt: (old, migrates) => ({
    ...old,
    accepts: {
      safeParse: (event) =>
        old.accepts.safeParse(event.type === 'receipt' ? { ...event, interfaceVersion: event.signature } : event),
    } as Definition['accepts'],
    migrateMail: (event, from) =>
      old.migrateMail(migrates ? { ...event, signature: event.interfaceVersion } : event, from),
  }),
};

function renamed(thing, from: string, to: string) {
  if (typeof thing === 'string') return thing.replace(RegExp(`(?<=^|[.#])${from}(?=$|\\.)`), to);
  if (Array.isArray(thing)) return thing.map((each) => renamed(each, from, to));
  if (thing?.constructor !== Object) return thing;
  return Object.fromEntries(renamed(Object.entries(thing), from, to));
}
