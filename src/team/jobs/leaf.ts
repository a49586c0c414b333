import { createActor, fromPromise, toPromise } from 'xstate';
import { announcement } from '../../actors/effects.js';
import { leafId } from '../../machines/assignment/effects.js';
import { leafMachine } from '../../machines/leaf.js';
import { needsWorktree } from '../../machines/staffing.js';
import type { StepReport } from '../../machines/step.js';
import type { Launch } from '../work/launch.js';
import { keepPapers } from '../work/leaf-papers.js';
import { LeafWork } from '../work/leaf-work.js';
import { savedByEarlierHost } from '../work/starting-files.js';

/** Spawns a leaf from its pack, and resolves with what it delivers. An owner's own attempt takes the same steps. */
export async function runLeaf(launch: Launch): Promise<StepReport> {
  const { plan, task, order, progress, job } = launch;
  const work = new LeafWork(launch);
  const machine = leafMachine.provide({
    actors: {
      prepare: fromPromise(() => work.prepare()),
      work: fromPromise(() => work.work()),
      record: fromPromise(({ input }) => work.record(input)),
      check: fromPromise(({ input }) => work.check(input)),
    },
  });
  const byAgent = order.agent !== undefined || (order.skipWork && task.worker.type === 'agent');
  const input = {
    pack: launch.pack,
    sideEffect: task.sideEffect,
    mustChange: byAgent && !task.allowEmpty && !task.sideEffect && plan.legacyOf(order.index)?.first !== 'verify',
    skipWork: order.skipWork,
    reached: { started: progress.starts > 0, stop: progress.stop, work: progress.work, checking: progress.checking },
  };

  const leaf = leafId(plan, order);
  const announce = (type: string, more: object = {}): void => {
    const event = announcement({
      type,
      leaf,
      run: plan.run,
      task: task.id,
      owner: task.owner,
      attempt: order.attempt,
      ...more,
    });
    if (order.role === 'leaf')
      launch.runtime.session.sender.perform({ address: `leaf.${leaf}` }, event).catch(() => {});
  };
  announce('leaf.spawned');
  const delivered = await toPromise(createActor(machine, { input }).start());
  const report: StepReport =
    job.signal.aborted && delivered.outcome !== 'passed' ? stopped(launch, delivered) : delivered;
  announce('leaf.terminated', { outcome: report.outcome });

  if (!needsWorktree(task)) return report;
  // Its papers are an account of the work, and the work does not fail for want of them.
  await keepPapers(launch, work.papers, report).catch(() => {});
  return {
    ...report,
    work: report.work ?? (await savedByEarlierHost(launch)),
    paths: [...(report.paths ?? []), ...launch.gained],
  };
}

function stopped({ progress: { stop } }: Launch, { work, usage }: StepReport): StepReport {
  return {
    outcome: 'stopped',
    work,
    usage,
    evidence: [],
    finished: stop !== undefined && !stop.verdict && !stop.claims?.paths.length,
  };
}
