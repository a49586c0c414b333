import type { Job } from '../../actors/job.js';
import { clip, LONGEST } from '../../common/caps.js';
import { messageOf } from '../../common/errors.js';
import { isInside } from '../../contract/paths/boundary.js';
import { needsWorktree } from '../../machines/staffing.js';
import { type StepOrder, type StepReport, stepReport } from '../../machines/step.js';
import { taskState } from '../../store/machine-state.js';
import { cacheDir } from '../../system/cache.js';
import { requireSpace } from '../../system/disk.js';
import { JobWorkspace } from '../shared/job-workspace.js';
import type { Runtime } from '../shared/runtime.js';
import { cautionsOf } from './cautions.js';
import { runLeaf } from './leaf.js';
import { keepLessons } from './lessons.js';
import { withLoan, withMoves } from './negotiate.js';
import { review } from './review.js';
import { showingOf, stepLog } from './step-log.js';
import { TaskStep } from './task-step.js';
import { withinLimits } from './within-limits.js';

const stages: Record<StepOrder['stage'], (step: TaskStep) => Promise<StepReport>> = {
  plan: async (step) =>
    step.task.delegation
      ? (await import('./delegate/coordinate.js')).coordinate(step, step.task.delegation)
      : (await import('./mission.js')).planMission(step),
  work: async (step) => (await holdBack(step)) ?? (await claimsOfLeaves(step)) ?? runLeaf(step),
  review,
};

export function runStep(runtime: Runtime, job: Job<StepOrder>): Promise<StepReport> {
  return withinLimits(runtime, job, () => takeStep(runtime, job));
}

async function takeStep(runtime: Runtime, job: Job<StepOrder>): Promise<StepReport> {
  const { input: order, signal } = job;
  const plan = await runtime.plans.get(order.plan);
  const task = plan.task(order.index);
  const log = needsWorktree(task) || task.errand ? stepLog(runtime, plan, order, order.stage) : '';
  const work = async (workspace: JobWorkspace): Promise<{ step: TaskStep; report: StepReport }> => {
    const step = new TaskStep(runtime, job, plan, workspace);
    const report = await stages[order.stage](step).catch((error: unknown) =>
      signal.aborted
        ? stepReport('stopped')
        : stepReport('hopeless', { reason: clip(messageOf(error), LONGEST.reason) }),
    );
    // A full disk is not the task's failure. The host stops, and the task goes on when the run is resumed.
    if (report.outcome === 'hopeless' || report.outcome === 'failed') stopIfDiskIsFull(runtime);
    // Work does not fail for want of a note about it.
    if (order.stage === 'work') await keepLessons(step, report).catch(() => {});
    return { step, report: await withMoves(step, withLoan(step, report)) };
  };
  const { step, report } = await JobWorkspace.lend(
    runtime,
    plan.settings,
    log,
    signal,
    work,
    showingOf(runtime, plan, job, order.stage),
  );
  const whole = order.stage === 'work' && order.findsCautions ? await withCautions(step, report) : report;
  return { ...whole, usage: await step.meter.close(whole.outcome === 'stopped') };
}

/** For a change that gets no review. The work's worktree is free by now, so no other has to be made. */
async function withCautions(step: TaskStep, report: StepReport): Promise<StepReport> {
  const { outcome, work, evidence } = report;
  if (outcome !== 'passed' || !work?.changed) return report;
  const found = await cautionsOf(step, work, evidence, step.job.signal);
  if (!found) return { ...report, outcome: 'stopped', evidence: [], finished: true };
  return { ...report, cautions: found.map(({ kind, message }) => ({ kind, message })) };
}

/** Where the servers cannot keep a side effect to one host, a person decides whether to risk it. */
async function holdBack({ task, order, progress, runtime }: TaskStep): Promise<StepReport | undefined> {
  if (!task.sideEffect || order.skipWork || order.allowed || progress.value.starts > 0) return undefined;
  const flaw = await runtime.session.bus.clusterFlaw();
  if (!flaw) return undefined;
  return stepReport('cut-off', { reason: `Its side effect was not begun, as it might then happen twice. ${flaw}` });
}

function stopIfDiskIsFull({ session }: Runtime): void {
  try {
    for (const dir of [session.home.stateDir, cacheDir()]) requireSpace(dir);
  } catch (error) {
    session.bus.fail(error);
    throw error;
  }
}

/** A mission claims, and so locks, what its leaves gained beyond its boundary, before their work is judged as its own. */
async function claimsOfLeaves({ runtime, order, boundary }: TaskStep): Promise<StepReport | undefined> {
  if (!order.leaves) return undefined;
  const leaves = await runtime.plans.get(order.leaves);
  const gained = await Promise.all(leaves.tasks.map((_, index) => taskState(runtime, leaves, index)));
  const paths = [...new Set(gained.flatMap((leaf) => leaf?.paths ?? []))].filter(
    (path) => !order.paths.includes(path) && !isInside(boundary, path),
  );
  return paths.length > 0 ? stepReport('needs-paths', { paths, finished: order.skipWork }) : undefined;
}
