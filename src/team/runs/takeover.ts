// Gives a task to a person, and takes it back.

import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { sleep } from '../../common/clock.js';
import { messageOf, TroupeError } from '../../common/errors.js';
import { shellWord } from '../../common/shell-word.js';
import { openingOf } from '../../jobs/shared/conversations.js';
import type { Runtime } from '../../jobs/shared/runtime.js';
import { newAssignment } from '../../machines/assignment/context.js';
import { isOver } from '../../machines/steering/plan.js';
import { fullName } from '../../machines/steering/standing.js';
import { checkHandback, checkMission, checkTakeover } from '../../machines/steering/takeover.js';
import { checkedSteer, tooLate } from '../../machines/steering/words.js';
import { type Holder, type Steer, USER } from '../../machines/step.js';
import { taskState } from '../../store/machine-state.js';
import { runWith } from '../../store/runs.js';
import { taskOrLeaf } from '../../store/steer.js';
import type { RunReport } from '../../views/run-report.js';
import type { RunView, TaskView } from '../../views/run-view.js';
import { heldIn, newHeldFolder, whileHolding } from '../../workspace/held-folder.js';
import { markHeldFor } from '../../workspace/held-for.js';
import type { Hosting } from '../hosting.js';
import { currentView } from './drive.js';
import { fillFolder, type HeldTask, requireAllowed, saveFolder } from './held-files.js';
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

interface Found extends HeldTask {
  view: RunView;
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
    const warnings = isReady ? [] : await fillFolder(hosting.runtime, held, holder.folder);
    return handOver(hosting.runtime, held, holder, [...lost, ...warnings]);
  });
}

/** `onTaken` gets a sentence that says who has the task now. */
export async function handback(
  hosting: Hosting,
  name: string,
  options: HandbackOptions,
  onTaken?: (message: string) => void,
): Promise<RunReport> {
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
    const note = text && { id: randomUUID(), from: USER, text };

    const work = await saveFolder(hosting.runtime, found, folder, held);
    if (done) await requireAllowed(hosting.runtime, found, work, folder);
    await post(hosting, view.run, [[plan.assignment(task.index), { type: 'handback', folder, work, done, note }]]);
    const next = done ? 'Your files go to the checks' : 'An agent goes on from your files';
    onTaken?.(`The task ${task.id} was handed back to its owner, ${task.owner}. ${next}.`);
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
  const { view, task } = await find(
    hosting,
    typed ?? (await runWith(hosting.session, name, { needsLive: true })),
    name,
  );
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
    const found = await find(hosting, view.run, fullName({ id, mission }));
    const { state, holder: shown, waitsFor } = found.task;
    if (waitsFor === 'handback' && shown?.folder === holder.folder) return found;
    if (isOver(found.task)) throw new TroupeError('task-ended', tooLate(id, state));
  }
  const message = `The task ${id} has not stopped yet. If the run is interrupted, \`troupe resume\` lets it. Then take it over again.`;
  throw new TroupeError('cannot-take-over', message);
}

async function handOver(
  runtime: Runtime,
  found: Found,
  { folder }: Holder,
  earlier: readonly string[],
): Promise<TakenOver> {
  const { view, task, state } = found;
  const { home, name: team } = runtime.session;
  markHeldFor(folder, { root: home.root, team, run: view.run, task: task.id });
  const warnings = [...earlier];
  // The folder is of use without it.
  const conversation = await conversationIn(runtime, found, folder).catch(
    (error: unknown) => void warnings.push(`Its agent's conversation cannot be opened: ${messageOf(error)}`),
  );
  const conflicts = heldIn(folder)?.conflicts ?? [];
  return { run: view.run, task: task.id, folder, conversation, conflicts, steers: state.steers ?? [], warnings };
}

async function conversationIn(runtime: Runtime, { plan, state }: Found, folder: string): Promise<string | undefined> {
  const kept = state.work?.conversation;
  const opening = kept && (await openingOf(runtime, plan, kept, folder));
  if (!opening) return undefined;
  const variables = Object.entries(opening.env).map(([name, value]) => `${name}=${value}`);
  const words = [...(variables.length > 0 ? ['env', ...variables] : []), ...opening.command];
  return `cd ${shellWord(folder)} && ${words.map(shellWord).join(' ')}`;
}

function elsewhere({ id }: TaskView, { who, host, folder }: Holder): TroupeError {
  const advice = 'Hand it back there. To go on without those files, cancel the task and take it over here.';
  return new TroupeError('held-elsewhere', `${who} holds the task ${id}, in ${folder} on ${host}. ${advice}`);
}
