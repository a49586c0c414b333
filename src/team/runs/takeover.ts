// Gives a task to a person, and takes it back.

import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { sleep } from '../../common/clock.js';
import { TroupeError } from '../../common/errors.js';
import { digest } from '../../common/slug.js';
import { judgeChange } from '../../evidence/change.js';
import { summariseFailure } from '../../evidence/describe.js';
import { JobWorkspace } from '../../jobs/shared/job-workspace.js';
import type { Runtime } from '../../jobs/shared/runtime.js';
import { type Assignment, newAssignment } from '../../machines/assignment/context.js';
import { widenedBoundary } from '../../machines/claims.js';
import type { Plan } from '../../machines/plan.js';
import { isOver } from '../../machines/steering/plan.js';
import { checkHandback, checkMission, checkTakeover } from '../../machines/steering/takeover.js';
import { checkedSteer, tooLate } from '../../machines/steering/words.js';
import { type Holder, type Steer, savedRefsOf, type Work } from '../../machines/step.js';
import { logFile } from '../../store/home.js';
import { queueState, taskState } from '../../store/machine-state.js';
import { runWith } from '../../store/runs.js';
import { taskOrLeaf } from '../../store/steer.js';
import type { RunReport } from '../../views/run-report.js';
import type { RunView, TaskView } from '../../views/run-view.js';
import {
  fillHeldFolder,
  type Held,
  heldIn,
  newHeldFolder,
  recordHeldFolder,
  whileHolding,
} from '../../workspace/held-folder.js';
import type { Hosting } from '../hosting.js';
import { currentView } from './drive.js';
import { post } from './post.js';
import { type SteerOptions, signature } from './steer.js';
import { goOnUnlessDriven } from './steer-task.js';

export interface TakenOver {
  run: string;
  task: string;
  folder: string;
  /** The shell command that opens its agent's own conversation there, if it has one. */
  conversation?: string;
  /** Files that hold conflict markers, as work that has landed changed them too. */
  conflicts: string[];
  /** What has been said to the task. */
  steers: Steer[];
  warnings: string[];
}

export interface HandbackOptions extends SteerOptions {
  /** The files are finished, and go to the checks and the review. */
  done?: boolean;
  /** A steer for whoever goes on. */
  note?: string;
}

interface Found {
  view: RunView;
  task: TaskView;
  plan: Plan;
  state: Assignment;
}

const STOPPING = { lookMs: 100, mostMs: 120_000 };

export async function takeover(hosting: Hosting, name: string, options: { run?: string }): Promise<TakenOver> {
  return withTask(hosting, name, options.run, async (found) => {
    const { view, task, plan, state } = found;
    const former = state.holder;
    const isReady = former !== undefined && heldIn(former.folder) !== undefined;
    if (isReady && !isOver(task)) return handOver(hosting.runtime, found, former, []);
    if (former && former.host !== hostname() && !isOver(task)) throw elsewhere(task, former);
    checkTakeover(view, plan, task, state);

    const holder = isReady ? former : { who: signature().who, host: hostname(), folder: newHeldFolder(task.id) };
    await post(hosting, view.run, [[plan.assignment(task.index), { type: 'takeover', holder }]]);
    const held = await untilHeld(hosting, found, holder);
    const lost =
      former && !isReady ? [`Nothing was taken from ${former.folder} on ${former.host}, which is not ready here.`] : [];
    const warnings = isReady ? [] : await fill(hosting.runtime, held, holder.folder);
    return handOver(hosting.runtime, held, holder, [...lost, ...warnings]);
  });
}

export async function handback(hosting: Hosting, name: string, options: HandbackOptions): Promise<RunReport> {
  const { done = false } = options;
  const run = await withTask(hosting, name, options.run, async (found) => {
    const { view, task, plan, state } = found;
    if (!state.holder)
      throw new TroupeError('cannot-hand-back', `Nobody holds the task ${task.id}, which is ${task.state}.`);
    const { folder } = state.holder;
    const held = heldIn(folder);
    if (!held && state.holder.host !== hostname()) throw elsewhere(task, state.holder);
    if (!held)
      throw new TroupeError(
        'cannot-hand-back',
        `${folder} is gone, or was never ready. \`troupe takeover\` makes another.`,
      );
    checkMission(view, task.mission);
    checkHandback(plan, task, done);
    const text = options.note === undefined ? undefined : checkedSteer(options.note, state.steers ?? []);
    const note = text && { id: randomUUID(), from: 'person', text };

    const work = await save(hosting.runtime, found, folder, held);
    if (done) await requireAllowed(hosting.runtime, found, work, folder);
    await post(hosting, view.run, [[plan.assignment(task.index), { type: 'handback', folder, work, done, note }]]);
    return view.run;
  });
  return goOnUnlessDriven(hosting, run, options);
}

async function withTask<T>(
  hosting: Hosting,
  name: string,
  typed: string | undefined,
  use: (found: Found) => Promise<T>,
): Promise<T> {
  const { view, task } = await find(hosting, typed ?? (await runWith(hosting.session.bus, name)), name);
  return whileHolding(`${view.run} ${task.id}`, async () => use(await find(hosting, view.run, name)));
}

async function find(hosting: Hosting, run: string | undefined, name: string): Promise<Found> {
  const view = await currentView(hosting, run);
  const task = taskOrLeaf(view, name);
  const plan = await hosting.runtime.plans.get(task.plan);
  if (task.index >= plan.tasks.length)
    throw new TroupeError('not-started', `The run ${view.run} has no approved plan. Approve it first.`);
  const state = await taskState(hosting.runtime, plan, task.index);
  // A task that an amendment has just taken on has had no mail, and may be held all the same.
  return { view, task, plan, state: state ?? newAssignment(plan, task.index) };
}

/** Its worker's host saves the files. If that is dead, this one does, and starts nothing else of the run. */
async function untilHeld(hosting: Hosting, { view, task: { id, mission } }: Found, holder: Holder): Promise<Found> {
  const { clock } = hosting.session.bus;
  for (const began = clock.now(); clock.now() - began < STOPPING.mostMs; await sleep(clock, STOPPING.lookMs)) {
    await hosting.host.jobs.windUp(view.run);
    const found = await find(hosting, view.run, mission === undefined ? id : `${mission}/${id}`);
    const { state, holder: shown, waitsFor } = found.task;
    if (waitsFor === 'handback' && shown?.folder === holder.folder) return found;
    if (isOver(found.task)) throw new TroupeError('task-ended', tooLate(id, state));
  }
  const message = `The task ${id} has not stopped yet. If the run is interrupted, \`troupe resume\` lets it. Then take it over again.`;
  throw new TroupeError('cannot-take-over', message);
}

/** Resolves with warnings. */
async function fill(runtime: Runtime, { plan, task, state }: Found, folder: string): Promise<string[]> {
  const { session, supervisor, env } = runtime;
  const { signal } = session.bus;
  const repository = await runtime.repository();
  const log = logFile(session.home, plan.run, `${plan.id}-takeover-${task.index}`);
  const { head: base } = await queueState(runtime, plan);
  const work = state.work;
  if (work?.unsaved) await (await runtime.worktrees()).salvage(work.ref);
  const commit = (work?.unsaved && (await repository.readRef(work.ref))) || work?.commit || base;
  const merged = await JobWorkspace.lend(runtime, plan.settings, log, signal, (lent) => lent.combine(base, commit));
  const conflicts = [...new Set([...merged.conflicts, ...(work?.conflicts ?? [])])];
  const request = { base, files: merged.tree, conflicts, settings: plan.settings.workspace, log, signal };
  const failure = await fillHeldFolder(folder, request, { repository, supervisor, env });
  return failure ? [`Its dependencies are not installed. ${failure.message}`] : [];
}

async function handOver(
  _runtime: Runtime,
  { view, task, state }: Found,
  { folder }: Holder,
  warnings: string[],
): Promise<TakenOver> {
  const conflicts = heldIn(folder)?.conflicts ?? [];
  return { run: view.run, task: task.id, folder, conflicts, steers: state.steers ?? [], warnings };
}

async function save(runtime: Runtime, { plan, task }: Found, folder: string, held: Held): Promise<Work> {
  const { base, conflicts } = held;
  const repository = await runtime.repository();
  const ref = `${savedRefsOf(plan.id, task.id)}by-hand-${digest(folder, 8)}`;
  const tree = await recordHeldFolder(repository, folder, held);
  if (tree === (await repository.treeOf(base))) return { base, commit: base, ref, changed: false };
  const commit = await repository.commit(tree, [base], `Work by hand on ${JSON.stringify(task.id)}`);
  await repository.writeRef(ref, commit);
  return { base, commit, ref, changed: true, conflicts: conflicts.length > 0 ? conflicts : undefined };
}

/** A refused change would go to an agent without the refused files. The person would rather mend it while they have it. */
async function requireAllowed(
  runtime: Runtime,
  { plan, task, state }: Found,
  work: Work,
  folder: string,
): Promise<void> {
  const { protectedPaths, sharedPaths } = plan.settings;
  const boundary = widenedBoundary(plan, task.index, state.paths);
  const change = { ...work, repository: await runtime.repository(), conflicted: work.conflicts };
  const { evidence } = await judgeChange({ ...change, boundary, protectedPaths, sharedPaths });
  const problem = summariseFailure(evidence);
  if (!problem) return;
  const advice = `You still hold ${task.id}. Mend that in ${folder}, or widen the task with \`troupe amend\`, and hand it back again.`;
  throw new TroupeError('cannot-hand-back', `${problem}\n${advice}`);
}

function elsewhere({ id }: TaskView, { who, host, folder }: Holder): TroupeError {
  const advice = 'Hand it back there. To go on without those files, cancel the task and take it over here.';
  return new TroupeError('held-elsewhere', `${who} holds the task ${id}, in ${folder} on ${host}. ${advice}`);
}
