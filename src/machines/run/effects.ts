// What the dispatcher of a plan says, as data.

import { cancelJob, type Effect, startJob } from '../../actors/effects.js';
import { clip, nameSome } from '../../common/caps.js';
import { announce, type ListedTask, type RunState } from '../events.js';
import { type Plan, parts } from '../plan.js';
import { type AssignmentMail, type Repair, toAdmission, toAssignment, toQueue } from '../protocol.js';
import type { Wait } from '../steering/waits.js';
import { type Run, tasksThatAre } from './context.js';

const LISTING_SIZE = 50_000;
const HEADLINE_LENGTH = 200;
const MOST_NAMED = 200;

export function introduce(plan: Plan): Effect[] {
  const { git, contract, mission } = plan.stored;
  const ofPlan = { run: plan.run, plan: plan.id };
  const listings = listTasks(plan).map((tasks) =>
    announce({ type: 'run.tasks', ...ofPlan, mission: mission?.id, count: plan.tasks.length, tasks }),
  );
  if (mission) return listings;
  const branch = git?.ref.replace(/^refs\/heads\//, '') ?? null;
  return [
    announce({
      type: 'run.started',
      ...ofPlan,
      project: contract.project,
      branch,
      base: git?.base ?? null,
      head: git?.start ?? null,
      mode: plan.stored.mode,
    }),
    ...listings,
  ];
}

/** A mission's plan has no standing of its own: its task shows it. */
export function show(plan: Plan, state: RunState, hold: Wait & { reason?: string } = {}): Effect[] {
  return plan.stored.mission ? [] : [announce({ type: `run.${state}`, run: plan.run, plan: plan.id, ...hold })];
}

export function end(plan: Plan, run: Run, state: 'accepted' | 'failed' | 'cancelled'): Effect[] {
  const { mission, git } = plan.stored;
  const remaining = namesOf(plan, tasksThatAre(run, 'failed', 'blocked', 'cancelled'));
  const reason =
    state === 'accepted'
      ? undefined
      : (run.ending?.reason ?? run.failure?.reason ?? `Not accepted: ${nameSome(remaining, 12)}.`);
  if (!mission) return show(plan, state, { reason });
  const work =
    git && run.head ? { base: git.start, commit: run.head, ref: git.ref, changed: run.head !== git.start } : undefined;
  const failure = reason === undefined ? undefined : { reason, evidence: run.failure?.evidence ?? [], remaining };
  const ended = {
    type: 'leaves.ended',
    plan: plan.id,
    accepted: state === 'accepted',
    work,
    failure,
    heard: run.heard,
    writers: run.writers,
  } as const;
  return [toAssignment(parts.assignment(mission.plan, mission.index, mission.owner), ended)];
}

/** Lets the plan's other machines be archived. A mission's leaves only borrow the run's admission. */
export function dismiss(plan: Plan): Effect[] {
  const ended = { type: 'plan.ended' } as const;
  return [
    ...(plan.stored.git ? [toQueue(plan, ended)] : []),
    ...(plan.stored.mission ? [] : [toAdmission(plan, ended)]),
  ];
}

/** A task that has ended already gets its mission too, since it may be retried. */
export function issueMissions(plan: Plan, run: Run): Effect[] {
  return tasksThatAre(run, 'open', 'failed', 'blocked', 'cancelled').map((index) => {
    const { id, description } = plan.task(index);
    return toAssignment(plan.assignment(index), {
      type: 'mission',
      run: plan.run,
      task: id,
      goal: description.slice(0, HEADLINE_LENGTH),
    });
  });
}

export function tellEach(plan: Plan, indexes: readonly number[], event: AssignmentMail): Effect[] {
  return indexes.map((index) => toAssignment(plan.assignment(index), event));
}

export function recordOverdue(plan: Plan, run: Run): Effect[] {
  const open = tasksThatAre(run, 'open');
  const waiting = open.filter((index) => plan.task(index).dependsOn.length > 0);
  return [
    announce({ type: 'run.overdue', run: plan.run, plan: plan.id, missing: namesOf(plan, open) }),
    ...tellEach(plan, waiting, { type: 'overdue' }),
  ];
}

export function clockName({ clocks }: Run): string {
  return `clock-${clocks}`;
}

export function startClock({ run: scope, stored: { mode } }: Plan, run: Run): Effect[] {
  return mode?.name === 'map'
    ? [startJob({ name: clockName(run), type: 'clock', scope, input: { ms: mode.limitMs } })]
    : [];
}

export function stopClock(plan: Plan, run: Run): Effect[] {
  return plan.stored.mode?.name === 'map' ? [cancelJob(plan.run, clockName(run))] : [];
}

/** A summary is spared, to sum up the results that there are. */
export function stopItems(plan: Plan, run: Run): Effect[] {
  const items = tasksThatAre(run, 'open').filter((index) => !plan.task(index).errand?.gathers);
  return tellEach(plan, items, { type: 'cancel', reason: run.ending?.reason ?? '' });
}

export function reopen(plan: Plan, { update }: Run, repairs: readonly Repair[]): Effect[] {
  return repairs.map(({ index, ...repair }) =>
    toAssignment(plan.assignment(index), { type: 'reopen', ...repair, after: update?.commit }),
  );
}

function namesOf(plan: Plan, indexes: number[]): string[] {
  return indexes.slice(0, MOST_NAMED).map((index) => plan.task(index).id);
}

/** In pieces that each fit a message. */
function listTasks(plan: Plan): ListedTask[][] {
  const listings: ListedTask[][] = [];
  let size = Number.POSITIVE_INFINITY;
  for (const [index, { id, owner, description }] of plan.tasks.entries()) {
    const task = {
      index,
      id,
      owner,
      description: clip(description, HEADLINE_LENGTH),
      dependsOn: plan.dependenciesOf(index),
      landsWith: plan.partnersOf(index).length > 0 ? namesOf(plan, plan.partnersOf(index)) : undefined,
      carried: plan.isCarried(index) || undefined,
    };
    if (size > LISTING_SIZE) {
      listings.push([]);
      size = 0;
    }
    listings.at(-1)?.push(task);
    size += JSON.stringify(task).length;
  }
  return listings;
}
