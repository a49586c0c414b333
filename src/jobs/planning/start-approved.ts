import type { Job } from '../../actors/job.js';
import { TroupeError } from '../../common/errors.js';
import { addUsage, noUsage } from '../../common/usage.js';
import type { Contract } from '../../contract/model.js';
import { goalOf } from '../../machines/goal/context.js';
import type { StartOrder } from '../../machines/goal/protocol.js';
import type { Plan, StoredPlan } from '../../machines/plan.js';
import { needsRestart } from '../../machines/steering/broken.js';
import { readRun } from '../../store/journal.js';
import { writePlanFiles } from '../../store/plan-files.js';
import { RunFollower } from '../../store/run-follower.js';
import type { RunView } from '../../views/run-view.js';
import type { Runtime } from '../shared/runtime.js';
import { startPlan, withLimits } from '../shared/start-plan.js';
import { abandon } from './abandon.js';
import { amendmentOf, heldIn, inheritance } from './amendment.js';
import { writeDraftFiles } from './contract-file.js';
import { withoutOwnTasks } from './undo.js';

/** Starts the contract that was approved, as it was stored. Doing it twice is doing it once. */
export async function startApproved(runtime: Runtime, { input: order, signal }: Job<StartOrder>): Promise<object> {
  const goal = await runtime.plans.get(order.plan);
  const { stored } = await runtime.plans.get(order.draft);
  const { yields: id, amends } = goalOf(goal);
  const contract = withLimits(stored.contract, order);
  const { session } = runtime;
  if (amends) await untilStopped(runtime, goal.run, amends, signal);
  let view = await readRun(session.bus, goal.run);
  if (view.plan === amends && needsRestart(view)) {
    await abandon(runtime, goal.run, 'The run was started afresh.');
    view = await readRun(session.bus, goal.run);
  }
  if (view.plan === id) return {};
  if (view.plan !== (amends ?? goal.id)) throw new Error('Another amendment was approved first. Amend it again.');
  const spent = view.spending.map(({ usage }) => usage).reduce(addUsage, noUsage);
  const plan = { ...stored, id, contract, spent };
  await startPlan(runtime, amends ? await amended(runtime, goal, plan, view) : plan);
  return {};
}

async function untilStopped({ session }: Runtime, run: string, plan: string, signal: AbortSignal): Promise<void> {
  const follower = new RunFollower(session.bus, run);
  const hasStopped = (view: RunView): boolean =>
    view.plan !== plan || (view.state !== 'running' && view.state !== 'waiting');
  try {
    await follower.current();
    await follower.until(hasStopped, signal);
  } finally {
    follower.stop();
  }
}

/** Work may have landed since the amendment was shown, so what it keeps is worked out again. */
async function amended(runtime: Runtime, goal: Plan, plan: StoredPlan, view: RunView): Promise<StoredPlan> {
  const old = await runtime.plans.get(view.plan);
  const { feedback } = goalOf(goal);
  const amendment = await amendmentOf(runtime, old, view, plan.contract, feedback?.drop ? feedback.round : undefined);
  const { contract } = amendment;
  // Feedback changes nothing that a person wrote or approved.
  if (plan.git && !plan.mode && !feedback) writeFiles(runtime, goal, contract);
  const { git } = plan;
  const hasNewBase = git && git.base !== old.stored.git?.base;
  if (hasNewBase) {
    const branch = await (await runtime.repository()).moveRef(git.ref, view.head ?? undefined, git.start);
    if (!branch.moved) throw new TroupeError('branch-taken', branch.why);
  }
  return {
    ...plan,
    ...(await inheritance(runtime, old, view, amendment, goalOf(goal).text)),
    contract,
    keepsSandbox: plan.keepsSandbox ?? old.stored.keepsSandbox,
    held: heldIn(plan.held, old, view, amendment),
    git: git && !hasNewBase ? { ...git, start: view.head ?? git.start } : git,
  };
}

/** A contract that a person keeps in a file is theirs to edit. */
function writeFiles({ session: { home } }: Runtime, goal: Plan, contract: Contract): void {
  if (goal.stored.source === undefined) writeDraftFiles(home.root, withoutOwnTasks(contract));
  else writePlanFiles(home.root, { contract });
}
