import type { AnyStateMachine } from 'xstate';
import type { Identity } from '../actors/identity.js';
import { keyOf } from '../actors/identity.js';
import type { Definition, Registry } from '../actors/registry.js';
import { nameOf } from '../bus/subjects.js';
import { codeOf } from '../common/errors.js';
import type { Runtime } from '../jobs/shared/runtime.js';
import { admissionMachine } from '../machines/admission/machine.js';
import { assignmentMachine } from '../machines/assignment/machine.js';
import { breakdown } from '../machines/breakdown.js';
import { goalMachine } from '../machines/goal/machine.js';
import { goalMailSchema } from '../machines/goal/protocol.js';
import { leaderMachine, leaderMailSchema } from '../machines/leader.js';
import { memberMachine, memberMailSchema } from '../machines/member.js';
import { type Plan, type PlanPart, parsePart } from '../machines/plan.js';
import { admissionMailSchema, assignmentMailSchema, queueMailSchema, runMailSchema } from '../machines/protocol.js';
import { queueMachine } from '../machines/queue/machine.js';
import { runMachine } from '../machines/run/machine.js';
import { BUILT_IN_MEMBER, OUTSIDE_MEMBER } from '../store/roster.js';

const standing: Record<string, Definition> = {
  leader: { machine: leaderMachine, accepts: leaderMailSchema },
  [BUILT_IN_MEMBER]: { machine: memberMachine, accepts: memberMailSchema },
};

const ofPlan: Record<PlanPart['machine'], (plan: Plan) => Definition> = {
  goal: (plan) => ({ machine: goalMachine(plan), accepts: goalMailSchema }),
  run: (plan) => ({ machine: runMachine(plan), accepts: runMailSchema }),
  assignment: (plan) => ({ machine: assignmentMachine(plan), accepts: assignmentMailSchema }),
  admission: (plan) => ({ machine: admissionMachine(plan), accepts: admissionMailSchema }),
  queue: (plan) => ({ machine: queueMachine(plan), accepts: queueMailSchema }),
};

/** Troupe's machines and the user's have separate names, so that neither can take the other's. */
const own = (name: string): string => `troupe.${name}`;

export function createRegistry(
  { roster, plans }: Runtime,
  machines: Readonly<Record<string, AnyStateMachine>>,
): Registry {
  const defined = new WeakMap<Plan, Partial<Record<PlanPart['machine'], Definition>>>();
  const byName = new Map<string, Definition>([
    ...Object.entries(machines).map(([name, machine]) => [name, { machine }] as const),
    ...Object.entries(standing).map(([name, definition]) => [own(name), definition] as const),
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
    machines: [...byName.keys(), ...Object.keys(ofPlan).map(own)],
    async birth(identity) {
      if (identity.part !== undefined) return birthOfPart(identity);
      if (identity.address === 'leader') return { machine: own('leader') };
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
      const made: Definition = known[part.machine] ?? {
        ...ofPlan[part.machine](plan),
        onFailure: (envelope, cause) => breakdown(plan, envelope, cause),
      };
      defined.set(plan, { ...known, [part.machine]: made });
      return made;
    },
  };
}

function identityIn(plan: Plan, part: PlanPart): Identity | undefined {
  if (part.machine === 'assignment') return part.index < plan.tasks.length ? plan.assignment(part.index) : undefined;
  return part.machine === 'run' ? plan.dispatcher : plan[part.machine];
}
