// Ends one task of an interrupted run. Nobody has asked for the rest to go on, so none of it starts.
import { sleep } from '../../common/clock.js';
import { isOver, type Letter } from '../../machines/steering/plan.js';
import { everyTask, type TaskStanding } from '../../machines/steering/standing.js';
import { type RunReport, runReport } from '../../views/run-report.js';
import type { RunView } from '../../views/run-view.js';
import type { Hosting } from '../hosting.js';
import { currentView } from './drive.js';
import { post } from './post.js';

const STOPPING = { lookMs: 100, mostMs: 60_000 };

export async function endAlone(
  hosting: Hosting,
  { run }: RunView,
  { plan, index }: TaskStanding,
  letters: Letter[],
): Promise<RunReport> {
  const { clock } = hosting.session.bus;
  await post(hosting, run, letters);
  for (const began = clock.now(); ; await sleep(clock, STOPPING.lookMs)) {
    // Its worker's files are saved by whoever takes the cancelled job.
    await hosting.host.jobs.windUp(run);
    const view = await currentView(hosting, run);
    const task = everyTask(view).find((each) => each.plan === plan && each.index === index);
    // A merge that was cut off has the last word, once the run is resumed.
    const isQueued = task?.state === 'verified' && task.waitsFor !== 'review';
    if (!task || isOver(task) || isQueued || clock.now() - began > STOPPING.mostMs) return runReport(view, false);
  }
}
