import { createActor, fromPromise, toPromise } from 'xstate';
import { announcement } from '../../actors/effects.js';
import { leafId } from '../../machines/assignment/effects.js';
import { leafMachine } from '../../machines/leaf.js';
import { needsWorktree } from '../../machines/staffing.js';
import type { StepReport } from '../../machines/step.js';
import { keepPapers } from './leaf-papers.js';
import { LeafWork } from './leaf-work.js';
import { savedByEarlierHost } from './starting-files.js';
import type { TaskStep } from './task-step.js';

// `provide` builds the whole machine anew, so it is called once, and each leaf's work is found by its actor system.
const works = new WeakMap<object, LeafWork>();
const workOf = (system: object): LeafWork => works.get(system) as LeafWork;
const machine = leafMachine.provide({
  actors: {
    prepare: fromPromise(({ system }) => workOf(system).prepare()),
    work: fromPromise(({ system }) => workOf(system).work()),
    record: fromPromise(({ system, input }) => workOf(system).record(input)),
    check: fromPromise(({ system, input }) => workOf(system).check(input)),
  },
});

/** Spawns a leaf from its pack, and resolves with what it delivers. An owner's own attempt takes the same steps. */
export async function runLeaf(step: TaskStep): Promise<StepReport> {
  const { plan, task, order, progress, job } = step;
  const work = new LeafWork(step);
  const byAgent = order.agent !== undefined || (order.skipWork && task.worker.type === 'agent');
  const { starts, ...reached } = progress.value;
  const input = {
    pack: step.pack,
    sideEffect: task.sideEffect,
    mustChange: byAgent && !task.allowEmpty && !task.sideEffect && plan.legacyOf(order.index)?.first !== 'verify',
    skipWork: order.skipWork,
    reached: { started: starts > 0, stop: reached.stop, work: reached.work, checking: reached.checking },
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
    if (order.role === 'leaf') step.runtime.session.sender.mention({ address: `leaf.${leaf}` }, event);
  };
  announce('leaf.spawned');
  const actor = createActor(machine, { input });
  works.set(actor.system, work);
  const delivered = await toPromise(actor.start());
  const report: StepReport =
    job.signal.aborted && delivered.outcome !== 'passed' ? stopped(step, delivered) : delivered;
  announce('leaf.terminated', { outcome: report.outcome });

  if (!needsWorktree(task)) return report;
  // Its papers are an account of the work, and the work does not fail for want of them.
  await keepPapers(step, work.papers, report).catch(() => {});
  return {
    ...report,
    work: report.work ?? work.unsaved ?? (await savedByEarlierHost(step)),
    paths: [...(report.paths ?? []), ...step.gained],
  };
}

function stopped({ progress }: TaskStep, { work, usage }: StepReport): StepReport {
  const { stop } = progress.value;
  return {
    outcome: 'stopped',
    work,
    usage,
    evidence: [],
    finished: stop !== undefined && !stop.verdict && !stop.claims?.paths.length,
  };
}
