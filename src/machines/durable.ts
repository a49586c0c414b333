// Troupe's durable machines, each with the shapes that are stored of it.
import type { AnyMachineSnapshot, AnyStateMachine } from 'xstate';
import { z } from 'zod';
import { ledgerSchema } from './admission/ledger.js';
import { admissionMachine } from './admission/machine.js';
import { assignmentSchema } from './assignment/context.js';
import { assignmentMachine } from './assignment/machine.js';
import { escortSchema } from './escort/context.js';
import { escortMachine } from './escort/machine.js';
import { escortMailSchema } from './escort/protocol.js';
import { goalSchema } from './goal/context.js';
import { goalMachine } from './goal/machine.js';
import { goalMailSchema } from './goal/protocol.js';
import { leaderMachine, leaderMailSchema } from './leader.js';
import { limitsSchema } from './limits/context.js';
import { limitsMachine } from './limits/machine.js';
import { limitsMailSchema } from './limits/protocol.js';
import { lookoutSchema } from './lookout/context.js';
import { lookoutMachine } from './lookout/machine.js';
import { lookoutMailSchema } from './lookout/protocol.js';
import { memberMachine, memberMailSchema, memberStateSchema } from './member.js';
import type { Plan, PlanPart } from './plan.js';
import { admissionMailSchema, assignmentMailSchema, queueMailSchema, runMailSchema } from './protocol.js';
import { queueSchema } from './queue/context.js';
import { queueMachine } from './queue/machine.js';
import { runSchema } from './run/context.js';
import { runMachine } from './run/machine.js';

export interface Durable<Machine> {
  machine: Machine;
  context: z.ZodType;
  accepts: z.ZodType<{ type: string }>;
  isFinished?(snapshot: AnyMachineSnapshot): boolean;
}

const isTagged = (snapshot: AnyMachineSnapshot): boolean => snapshot.hasTag('finished');

/** These belong to no plan. */
export const lastingMachines: Record<
  'leader' | 'member' | 'limits' | 'lookout' | 'escort',
  Durable<AnyStateMachine>
> = {
  leader: { machine: leaderMachine, context: z.object({}).optional(), accepts: leaderMailSchema },
  member: { machine: memberMachine, context: memberStateSchema, accepts: memberMailSchema },
  limits: { machine: limitsMachine, context: limitsSchema, accepts: limitsMailSchema },
  lookout: { machine: lookoutMachine, context: lookoutSchema, accepts: lookoutMailSchema },
  escort: { machine: escortMachine, context: escortSchema, accepts: escortMailSchema, isFinished: isTagged },
};

export const planMachines: Record<PlanPart['machine'], Durable<(plan: Plan) => AnyStateMachine>> = {
  goal: { machine: goalMachine, context: goalSchema, accepts: goalMailSchema, isFinished: isTagged },
  run: { machine: runMachine, context: runSchema, accepts: runMailSchema, isFinished: isTagged },
  assignment: {
    machine: assignmentMachine,
    context: assignmentSchema,
    accepts: assignmentMailSchema,
    isFinished: isTagged,
  },
  admission: {
    machine: admissionMachine,
    context: ledgerSchema,
    accepts: admissionMailSchema,
    isFinished: ({ context: { ended, slots, locks, waiting } }) =>
      ended && [...slots, ...locks, ...waiting].length === 0,
  },
  queue: {
    machine: queueMachine,
    context: queueSchema,
    accepts: queueMailSchema,
    isFinished: (snapshot) => snapshot.context.ended && snapshot.hasTag('resting'),
  },
};
