// All that is read of a machine from outside it. Each read is migrated, checked and up to date, and wakes nobody.
import { z } from 'zod';
import type { Identity } from '../actors/identity.js';
import { readRecord } from '../actors/stored/read-record.js';
import type { Bus } from '../bus/bus.js';
import { memberAddress } from '../bus/subjects.js';
import { faultsOf, messageOf, TroupeError } from '../common/errors.js';
import { type Ledger, ledgerSchema, newLedger } from '../machines/admission/ledger.js';
import { type Assignment, assignmentSchema } from '../machines/assignment/context.js';
import { escortSchema } from '../machines/escort/context.js';
import { type Brief, escortOf } from '../machines/escort/protocol.js';
import { accountOf, goalSchema, newGoal } from '../machines/goal/context.js';
import { type Limits, limitsSchema, newLimits } from '../machines/limits/context.js';
import { LIMITS } from '../machines/limits/protocol.js';
import { type Lookout, lookoutSchema } from '../machines/lookout/context.js';
import { LOOKOUT } from '../machines/lookout/protocol.js';
import { memberStateSchema } from '../machines/member.js';
import { migrate } from '../machines/migrations/migrate.js';
import { type Plan, parts } from '../machines/plan.js';
import { newQueue, type Queue, queueSchema } from '../machines/queue/context.js';
import { type Run, runSchema } from '../machines/run/context.js';
import type { PutOff } from '../machines/talk/thought.js';
import type { Plans } from './plans.js';

type TaskFacts = Assignment & { isAccepted: boolean };

/** The head with all that has been accepted, and the project's checks as the run applies them. */
export async function queueState(
  { bus }: { bus: Bus },
  plan: Plan,
): Promise<Pick<Queue, 'head' | 'published' | 'accepted' | 'landing' | 'standards' | 'updateFailure' | 'upstream'>> {
  const stored = await stateOf(bus, 'queue', plan.queue, queueSchema);
  return stored?.context ?? { ...newQueue(plan), standards: { checks: plan.settings.checks, deferred: [] } };
}

/** The limits in force, which a person may have changed since the plan was stored, and what has been spent. */
export async function spendingState(
  { bus }: { bus: Bus },
  plan: Plan,
): Promise<Pick<Ledger, 'budget' | 'concurrency' | 'spent' | 'slots'>> {
  return (await stateOf(bus, 'admission', plan.admission, ledgerSchema))?.context ?? newLedger(plan);
}

/** The budget of a goal that is being planned, with what a person has changed of it. */
export async function goalBudget({ bus }: { bus: Bus }, plan: Plan): Promise<Ledger['budget']> {
  const stored = await stateOf(bus, 'goal', parts.goal(plan.id), goalSchema);
  return accountOf(plan, stored?.context ?? newGoal()).budget;
}

/** What a goal's planner has been asked to change in its plan. */
export async function goalRequests({ bus }: { bus: Bus }, plan: string): Promise<string[]> {
  return (await stateOf(bus, 'goal', parts.goal(plan), goalSchema))?.context.requests ?? [];
}

/** What a person has chosen about the project's checks. */
export async function chosenStandards({ bus }: { bus: Bus }, plan: Plan): Promise<Run['standards'] | undefined> {
  return (await stateOf(bus, 'run', plan.dispatcher, runSchema))?.context.standards;
}

/** The last merge that the plan has set out to make. */
export async function lastUpdate({ bus }: { bus: Bus }, plan: Plan): Promise<Run['update']> {
  return (await stateOf(bus, 'run', plan.dispatcher, runSchema))?.context.update;
}

/** For a plan that has ended. A machine whose record is lost would begin anew, and pass over what it is told. */
export async function requireRecords({ bus }: { bus: Bus }, plan: Plan): Promise<void> {
  const run = await stateOf(bus, 'run', plan.dispatcher, runSchema);
  const lacksQueue = run?.value === 'accepted' && !(await stateOf(bus, 'queue', plan.queue, queueSchema));
  if (run && run.value !== 'new' && !lacksQueue) return;
  const streams = `OBJ_${bus.subjects.storage('blobs')} or KV_${bus.subjects.storage('state')}`;
  const advice = `Restore the team's streams from a backup, or merge the run's branch yourself, unchecked`;
  const message = `The stored state of the run ${plan.run} is missing from the stream ${streams}. Nothing was changed. ${advice}.`;
  throw new TroupeError('missing-record', message);
}

/** Undefined for a task that has had no mail. One that was carried over is read where it was done. */
export async function taskState(
  from: { bus: Bus; plans: Plans },
  plan: Plan,
  index: number,
): Promise<TaskFacts | undefined> {
  const stored = await stateOf(from.bus, 'assignment', plan.assignment(index), assignmentSchema);
  const earlierId = plan.isCarried(index) && !stored?.context.launch ? plan.stored.amended?.from : undefined;
  const earlier = earlierId === undefined ? undefined : await from.plans.get(earlierId);
  const earlierIndex = earlier?.indexOf(plan.task(index).id);
  if (earlier && earlierIndex !== undefined) return taskState(from, earlier, earlierIndex);
  return stored && { ...stored.context, isAccepted: stored.value === 'accepted' };
}

/** How far a built-in member has come with its mail. Undefined if it has had none. */
export async function memberState(
  { bus }: { bus: Bus },
  name: string,
): Promise<{ received: number; dealt: number; isPutOff: boolean; putOff?: PutOff } | undefined> {
  const stored = await stateOf(bus, 'member', { address: memberAddress(name) }, memberStateSchema);
  return stored && { ...stored.context, isPutOff: stored.value === 'paused' };
}

/** Undefined for a run that has nothing to do with a forge. */
export async function escortState(
  { bus }: { bus: Bus },
  run: string,
): Promise<{ brief: Brief; hasEnded: boolean } | undefined> {
  const stored = await stateOf(bus, 'escort', escortOf(run), escortSchema);
  return stored?.context.brief && { brief: stored.context.brief, hasEnded: stored.value === 'ended' };
}

/** Undefined for a team that has never used a forge. */
export async function lookoutState({ bus }: { bus: Bus }): Promise<Lookout | undefined> {
  const record = await readRecord(bus, LOOKOUT);
  return record && lookoutSchema.parse(migrate('state lookout', record.memory.snapshot, record.version).context);
}

/** It may be a moment behind on a cluster. That is cheap, and whoever it holds back in vain is told so at once. */
export async function limitsState({ bus }: { bus: Bus }): Promise<Limits> {
  const record = await readRecord(bus, LIMITS);
  return record
    ? limitsSchema.parse(migrate('state limits', record.memory.snapshot, record.version).context)
    : newLimits();
}

async function stateOf<Context>(
  bus: Bus,
  machine: string,
  identity: Identity,
  schema: z.ZodType<Context>,
): Promise<{ value: unknown; context: Context } | undefined> {
  const record = await readRecord(bus, identity, true);
  if (!record) return undefined;
  try {
    const { value, context } = migrate(`state ${machine}`, record.memory.snapshot, record.version);
    return { value, context: schema.parse(context) };
  } catch (error) {
    const why = error instanceof z.ZodError ? faultsOf(error) : messageOf(error);
    throw new TroupeError(
      'damaged-record',
      `The stored state of ${identity.part} cannot be read (${why}). \`troupe retry\` starts the run afresh from what it has.`,
    );
  }
}
