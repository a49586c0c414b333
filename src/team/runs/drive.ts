import { TroupeError } from '../../common/errors.js';
import type { RunEvent } from '../../machines/events.js';
import { type RunReport, runReport } from '../../views/run-report.js';
import type { RunView } from '../../views/run-view.js';
import { statusOf } from '../../views/status.js';
import type { Crew } from '../crew.js';
import { findRun } from '../records/journal.js';

export interface WaitOptions {
  /** False resolves as soon as the request is taken in. The work goes on for as long as the team is open. */
  wait?: boolean;
  /** Gets each event of the run while it is waited for. */
  onEvent?: (event: RunEvent) => void;
}

/** A run's view, once all mail that could change it has been handled. */
export async function currentView({ host, session, watcher }: Crew, typed?: string): Promise<RunView> {
  await host.idleAbout(() => findRun(session.bus, typed));
  const run = await findRun(session.bus, typed);
  const view = await watcher.follow(run).current();
  if (!view) throw new TroupeError('unknown-run', `The run ${run} has not started.`);
  await session.courier?.showBranch(view);
  return view;
}

/** Does a run's work on this host, after `act` has had its say, until the run has ended or waits for a person. */
export async function drive(
  crew: Crew,
  run: string,
  { wait = true, onEvent }: WaitOptions,
  act?: () => Promise<unknown>,
): Promise<RunReport> {
  const follower = crew.watcher.follow(run);
  if (onEvent) follower.on('event', onEvent);
  const resting = (async () => {
    await crew.host.jobs.drive(run);
    await act?.();
  })();
  const rested = resting.then(() => untilRest(crew, run)).finally(() => onEvent && follower.off('event', onEvent));
  if (wait) {
    const { trigger } = crew.watcher.store;
    trigger.waitBegan({ run });
    return rested.finally(() => trigger.waitEnded({ run }));
  }
  rested.catch(() => {});
  await resting;
  return runReport(await currentView(crew, run), true);
}

async function untilRest(crew: Crew, run: string): Promise<RunReport> {
  const { host, watcher, session } = crew;
  const isAtRest = (view: RunView): boolean => statusOf(view, true) !== 'running';
  for (;;) {
    await watcher.follow(run).until(isAtRest, session.bus.signal);
    // Mail still under way, such as a receipt, may set it going again.
    const view = await currentView(crew, run);
    if (!isAtRest(view)) continue;
    if (statusOf(view, true) !== 'waiting') {
      await host.jobs.stopDriving(run);
      watcher.release(run);
    }
    return runReport(view, true);
  }
}
