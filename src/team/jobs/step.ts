import { type Job, wasCancelled } from '../../actors/job.js';
import { messageOf } from '../../common/errors.js';
import { needsWorktree } from '../../machines/staffing.js';
import { type StepOrder, type StepReport, stepReport } from '../../machines/step.js';
import { cacheDir } from '../../system/cache.js';
import { requireSpace } from '../../system/disk.js';
import { logFile } from '../disk/logs.js';
import type { Runtime } from '../runtime.js';
import { Launch } from '../step/launch.js';
import { runLeaf } from '../step/leaf.js';
import { claimsOfLeaves } from '../step/leaves-claims.js';
import { review } from '../step/review.js';
import { Bench } from '../work/bench.js';

const stages: Record<StepOrder['stage'], (launch: Launch) => Promise<StepReport>> = {
  plan: async (launch) =>
    launch.task.delegation
      ? (await import('../delegate/coordinate.js')).coordinate(launch, launch.task.delegation)
      : (await import('../step/mission.js')).planMission(launch),
  work: async (launch) => (await claimsOfLeaves(launch)) ?? runLeaf(launch),
  review,
};

export async function step(runtime: Runtime, job: Job<StepOrder>): Promise<StepReport> {
  const { input: order, signal } = job;
  const plan = await runtime.plans.get(order.plan);
  const task = plan.task(order.index);
  const name = `${plan.stored.mission ? `${task.id}-` : ''}${String(order.launch).padStart(2, '0')}-${order.stage}`;
  const log =
    needsWorktree(task) || task.errand
      ? logFile(runtime.session.home, plan.run, name, plan.stored.mission?.id ?? task.id)
      : '';
  return Bench.lend(runtime, plan.settings, log, signal, async (bench) => {
    const launch = new Launch(runtime, job, plan, bench);
    const report = await stages[order.stage](launch).catch((error: unknown) =>
      signal.aborted ? stepReport('stopped') : stepReport('hopeless', { reason: messageOf(error).slice(0, 4000) }),
    );
    // A full disk is not the task's failure. The host stops, and the task goes on when the run is resumed.
    if (report.outcome === 'hopeless' || report.outcome === 'failed') stopIfDiskIsFull(runtime);
    await launch.reported();
    const usage = launch.meter.total;
    if (report.outcome !== 'stopped' || wasCancelled(signal)) return { ...report, usage };
    // Its host is stopping. Whoever takes the job next goes on from here.
    await launch.remember({ usage });
    throw signal.reason ?? new Error('The worker was stopped.');
  });
}

function stopIfDiskIsFull({ session }: Runtime): void {
  try {
    for (const dir of [session.home.stateDir, cacheDir()]) requireSpace(dir);
  } catch (error) {
    session.bus.fail(error);
    throw error;
  }
}
