import { unlessDamaged } from '../../bus/stored.js';
import { clip, LONGEST } from '../../common/caps.js';
import type { Contract, Settings, Task } from '../../contract/model.js';
import type { TaskChange } from '../../machines/goal/protocol.js';
import type { Legacy, Plan, StoredPlan } from '../../machines/plan.js';
import { chosenStandards, queueState, spendingState, taskState } from '../../store/machine-state.js';
import type { RunView } from '../../views/run-view.js';
import type { Runtime } from '../shared/runtime.js';
import { type Changes, changesOf, withoutReproduction } from './changes.js';
import { undoing, unfinishedUndoing, withoutOwnTasks } from './undo.js';

const WHAT_CHANGED = 'The files of this task were written for an earlier contract. What has changed since?';

export interface Amendment extends Changes {
  /** With the tasks that take removed work back. */
  contract: Contract;
  warnings: string[];
}

/**
 * What putting `wished` in the place of the plan `old` would do to the run as it stands. The tasks of feedback stay, but
 * for those of the round `drop` that are not accepted.
 */
export async function amendmentOf(
  runtime: Runtime,
  old: Plan,
  view: RunView,
  wished: Contract,
  drop?: string,
): Promise<Amendment> {
  const before = withoutOwnTasks(old.stored.contract);
  const limits = await limitsOf(runtime, old);
  const changes = changesOf({ ...before, settings: { ...before.settings, ...limits } }, wished, view.tasks);
  const accepted = new Set(view.tasks.flatMap(({ id, state }) => (state === 'accepted' ? id : [])));
  const landed = new Map(view.tasks.flatMap(({ id, index, commit }) => (commit ? [[id, old.task(index)]] : [])));
  const isDropped = ({ id, feedback }: Task): boolean =>
    drop !== undefined && feedback?.round === drop && !accepted.has(id);
  const feedback = old.tasks.filter((task) => task.feedback && !isDropped(task));
  const goingOn = feedback.flatMap(({ id }): TaskChange[] =>
    accepted.has(id) ? [] : [{ task: id, action: 'continue', details: [] }],
  );
  const undone = await undoing(runtime, old, view.head, wished, old.tasks.filter(isDropped));
  const added = [...unfinishedUndoing(old, accepted, wished), ...undone.tasks];
  const tasks = wished.tasks.map((task) =>
    landed.has(task.id) ? withoutReproduction(task, landed.get(task.id)) : task,
  );
  return {
    ...changes,
    tasks: [
      ...changes.tasks,
      ...goingOn,
      ...added.map(({ id }): TaskChange => ({ task: id, action: 'add', details: [] })),
    ],
    contract: {
      ...wished,
      tasks: [
        ...tasks.filter((task) => !task.feedback),
        ...feedback,
        ...tasks.filter((task) => task.feedback),
        ...added,
      ],
    },
    warnings: undone.warnings,
  };
}

/** What the amended plan takes over from `old`, whose work must have stopped. `why` is the change as a person put it. */
export async function inheritance(
  runtime: Runtime,
  old: Plan,
  view: RunView,
  { contract, tasks: changes, breaking }: Amendment,
  why: string,
): Promise<Pick<StoredPlan, 'carried' | 'amended'>> {
  const changed = new Map(changes.map((change) => [change.task, change]));
  const legacies: Record<string, Legacy> = {};
  const queue = await queueState(runtime, old).catch(unlessDamaged);
  // In a plan that was abandoned, work may have landed with no word of it reaching its task.
  const unheard = view.waitsFor === 'amendment' ? queue : undefined;
  const landed = [...(unheard?.accepted ?? []), ...(unheard?.landing?.landed ?? []).map(({ index }) => index)];
  for (const [index, { id }] of contract.tasks.entries()) {
    const change = changed.get(id);
    const legacy = change && (await legacyOf(runtime, old, view, change, why));
    const hasLanded =
      change?.action === 'continue' && change.details.length === 0 && landed.includes(old.indexOf(id) ?? -1);
    if (legacy) legacies[index] = hasLanded ? { ...legacy, first: 'verify' } : legacy;
  }
  const hasSameChecks = JSON.stringify(old.settings.checks) === JSON.stringify(contract.settings.checks);
  const standards = hasSameChecks ? await chosenStandards(runtime, old).catch(unlessDamaged) : undefined;
  const indexes = (test: (id: string) => boolean): number[] =>
    contract.tasks.flatMap(({ id }, index) => (test(id) ? index : []));
  return {
    carried: indexes((id) => !changed.has(id)),
    amended: {
      legacies,
      from: old.id,
      standards,
      // A merge that never passed its checks is not on the branch.
      upstream: queue?.head === view.head ? queue?.upstream : old.stored.amended?.upstream,
      breaking: indexes((id) => breaking.includes(id)),
    },
  };
}

/** The planner's own change that an amended plan begins with: its own, or an earlier one that was never checked. */
export function heldIn(own: StoredPlan['held'], old: Plan, view: RunView, { tasks }: Amendment): StoredPlan['held'] {
  const changeOf = (id: string | undefined): TaskChange | undefined => tasks.find(({ task }) => task === id);
  if (own && ['add', 'redo'].includes(changeOf(own.task)?.action ?? '')) return own;
  const { held } = old.stored;
  const isUntried = view.tasks.some(({ id, attempts }) => id === held?.task && attempts === 0);
  const change = changeOf(held?.task);
  return isUntried && change?.action === 'continue' && change.details.length === 0 ? held : undefined;
}

/** The budget and concurrency in force, which `resume` may have changed since the plan was stored. */
export async function limitsOf(runtime: Runtime, plan: Plan): Promise<Pick<Settings, 'budget' | 'concurrency'>> {
  const { budget, concurrency } = (await spendingState(runtime, plan).catch(unlessDamaged)) ?? plan.settings;
  return { budget, concurrency };
}

async function legacyOf(
  runtime: Runtime,
  old: Plan,
  view: RunView,
  { task, action, details }: TaskChange,
  why: string,
): Promise<Legacy | undefined> {
  const index = old.indexOf(task);
  const first = action === 'verify' || action === 'ask' ? action : undefined;
  if (index === undefined) return first && { first, commit: null, paths: [], answers: [] };
  const { held } = old.stored;
  const {
    paths = [],
    answers = [],
    work = held?.task === task ? held.work : undefined,
    steers,
    holder,
  } = (await taskState(runtime, old, index).catch(unlessDamaged)) ?? {};
  const { state, commit = null } = view.tasks[index] ?? {};
  const pending = old.legacyOf(index)?.first;
  const news = {
    question: WHAT_CHANGED,
    answer: [clip(why, LONGEST.excerpt), ...details, 'Keep what still holds, and change the rest.'].join('\n'),
  };
  return {
    // It may be amended again before it has had its turn.
    first: first ?? (state !== 'accepted' && (pending === 'ask' || details.length === 0) ? pending : undefined),
    commit,
    work: state !== 'accepted' && work?.changed ? work : undefined,
    paths,
    steers,
    holder,
    // The task's text and the run's aim hold what earlier amendments changed.
    answers:
      details.length > 0 && (commit || work)
        ? [...answers.filter(({ question }) => question !== WHAT_CHANGED), news]
        : answers,
  };
}
