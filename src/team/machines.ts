import type { AnyStateMachine } from 'xstate';
import { type Identity, keyOf } from '../actors/identity.js';
import { isJobKey } from '../actors/job.js';
import type { Definition, Registry, VersionedMachine } from '../actors/registry.js';
import { nameOf } from '../bus/subjects.js';
import { codeOf } from '../common/errors.js';
import { type Durable, lastingMachines, planMachines } from '../machines/durable.js';
import { escortedIn } from '../machines/escort/protocol.js';
import { introduceAt, isAwaited, reportHalt } from '../machines/halts.js';
import { LIMITS } from '../machines/limits/protocol.js';
import { LOOKOUT } from '../machines/lookout/protocol.js';
import { migrate, versionOf } from '../machines/migrations/migrate.js';
import { type Plan, type PlanPart, parsePart } from '../machines/plan.js';
import type { Plans } from '../store/plans.js';
import { BUILT_IN_MEMBER, OUTSIDE_MEMBER, type Roster } from '../store/roster.js';

/** Troupe's machines and the user's have separate names, so that neither can take the other's. */
const own = (name: string): string => `troupe.${name}`;

export function createRegistry(
  { roster, plans }: { roster: Roster; plans: Plans },
  machines: Readonly<Record<string, AnyStateMachine | VersionedMachine>>,
): Registry {
  const defined = new WeakMap<Plan, Partial<Record<PlanPart['machine'], Definition>>>();
  const owns = new Set(Object.keys({ ...lastingMachines, ...planMachines }).map(own));
  const byName = new Map<string, Definition>([
    ...Object.entries(machines).map(([name, given]) => [name, 'root' in given ? { machine: given } : given] as const),
    ...Object.entries(lastingMachines).map(([name, durable]) => [own(name), definitionOf(name, durable)] as const),
  ]);

  async function birthOfPart(identity: Identity): ReturnType<Registry['birth']> {
    const part = parsePart(identity.part ?? '');
    const plan =
      part &&
      (await plans
        .get(part.plan)
        .catch((error: unknown) => (codeOf(error) === 'missing-record' ? undefined : Promise.reject(error))));
    const rightful = part && plan && identityIn(plan, part);
    if (!part || !rightful || keyOf(rightful) !== keyOf(identity))
      return { unknown: `${identity.address} has no part "${identity.part}".` };
    return { machine: own(part.machine), input: part };
  }

  return {
    machines: [...byName.keys(), ...Object.keys(planMachines).map(own)],
    isPure: (machine) => owns.has(machine),
    async birth(identity) {
      const run = identity.address === LOOKOUT.address ? escortedIn(identity.part) : undefined;
      if (run !== undefined) return { machine: own('escort'), input: { run } };
      if (identity.part !== undefined) return birthOfPart(identity);
      if (identity.address === LOOKOUT.address) return { machine: own('lookout') };
      if (identity.address === 'leader') return { machine: own('leader') };
      if (identity.address === LIMITS.address) return { machine: own('limits') };
      const name = nameOf(identity.address);
      const entry = await roster.get(name);
      if (!entry) return { unknown: await roster.explainMissing(name) };
      if (entry.machine === OUTSIDE_MEMBER) return { outside: true };
      return entry.machine === BUILT_IN_MEMBER ? { machine: own(entry.machine), input: { name } } : entry;
    },
    async define(machine, identity) {
      const part = parsePart(identity.part ?? '');
      const definition = part ? undefined : byName.get(machine);
      if (definition) return definition;
      if (!part) throw new Error(`There is no machine "${machine}".`);
      const plan = await plans.get(part.plan);
      const known = defined.get(plan) ?? {};
      const durable = planMachines[part.machine];
      const made = known[part.machine] ?? definitionOf(part.machine, { ...durable, machine: durable.machine(plan) });
      defined.set(plan, { ...known, [part.machine]: made });
      return made;
    },
    async reportHalt(identity, since, halt) {
      const part = parsePart(identity.part ?? '');
      const plan = halt && part && (await plans.get(part.plan).catch(() => undefined));
      return [...(halt && plan ? introduceAt(plan, halt.at) : []), reportHalt(identity, since, halt?.cause)];
    },
  };
}

function definitionOf(name: string, durable: Durable<AnyStateMachine>): Definition {
  return {
    ...durable,
    version: versionOf(`state ${name}`),
    migrate: (state, from) => migrate(`state ${name}`, state, from),
    migrateMail: (event, from) => migrate(`mail ${name} ${event.type}`, event, from),
    mustTake: (envelope) => isJobKey(envelope.id) || (name in planMachines && isAwaited(envelope)),
  };
}

function identityIn(plan: Plan, part: PlanPart): Identity | undefined {
  if (part.machine === 'assignment') return part.index < plan.tasks.length ? plan.assignment(part.index) : undefined;
  return part.machine === 'run' ? plan.dispatcher : plan[part.machine];
}
