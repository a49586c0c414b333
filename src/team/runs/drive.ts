import { TroupeError } from '../../common/errors.js';
import type { RunEvent } from '../../machines/events.js';
import { findRun } from '../../store/journal.js';
import { whyStalled } from '../../store/stall.js';
import { isOnItsWay } from '../../views/forge.js';
import { type RunReport, runReport } from '../../views/run-report.js';
import type { RunView } from '../../views/run-view.js';
import { statusOf } from '../../views/status.js';
import type { Hosting } from '../hosting.js';

/** A run that says nothing is looked into after this long, and then ever less often. */
const SILENCE_MS = { first: 2000, longest: 30_000 };

export interface WaitOptions {
  /** False resolves as soon as the request is taken in. The work goes on for as long as the team is open. */
  wait?: boolean;
  /** Gets each event of the run while it is waited for. */
  onEvent?: (event: RunEvent) => void;
  /** @internal Comments that were kept for the run stay so, since what it would then change is not to be delivered unread. */
  holdsComments?: boolean;
}

/** A run's view, once all mail that could change it has been handled. */
export async function currentView({ host, session, watcher }: Hosting, typed?: string): Promise<RunView> {
  await host.idleAbout(() => findRun(session.bus, typed));
  const run = await findRun(session.bus, typed);
  const view = await watcher.follow(run).current();
  if (!view) throw new TroupeError('unknown-run', `The run ${run} has not started.`);
  await session.sharedFiles?.showBranch(view);
  return view;
}

/** Does a run's work on this host, after `act` has had its say, until the run has ended or waits for a person. */
export function drive(
  hosting: Hosting,
  run: string,
  options: WaitOptions,
  act?: () => Promise<unknown>,
): Promise<RunReport> {
  const begin = (): Promise<unknown> => hosting.host.jobs.drive(run).then(act);
  const report = waitFor(hosting, run, options, begin, () => untilRest(hosting, run, options));
  if (options.wait === false) return report;
  const { trigger } = hosting.watcher.store;
  trigger.waitBegan({ run });
  return report.finally(() => trigger.waitEnded({ run }));
}

/** What `WaitOptions` mean: the caller waits for `begin` in any case, and for `rest` unless told not to. */
export async function waitFor(
  hosting: Hosting,
  run: string,
  { wait = true, onEvent }: WaitOptions,
  begin: () => Promise<unknown>,
  rest: () => Promise<RunReport>,
): Promise<RunReport> {
  const follower = hosting.watcher.follow(run);
  if (onEvent) follower.on('event', onEvent);
  const begun = begin();
  const rested = begun.then(rest).finally(() => onEvent && follower.off('event', onEvent));
  if (wait) return rested;
  rested.catch(() => {});
  await begun;
  return runReport(await currentView(hosting, run), true);
}

/** A run's view, once `test` has held for it. */
export async function viewAfter(hosting: Hosting, run: string, test: (view: RunView) => boolean): Promise<RunView> {
  await currentView(hosting, run);
  await until(hosting, run, test);
  return currentView(hosting, run);
}

async function untilRest(hosting: Hosting, run: string, { holdsComments }: WaitOptions): Promise<RunReport> {
  const { host, watcher } = hosting;
  const isAtRest = (view: RunView): boolean => statusOf(view, true) !== 'running';
  for (;;) {
    await until(hosting, run, isAtRest);
    // Mail still under way, such as a receipt, may set it going again.
    const view = await currentView(hosting, run);
    if (!isAtRest(view)) continue;
    if (view.state === 'accepted' && !holdsComments) {
      await hosting.takeUpComments?.(run);
      // Another call that waits for the run may have been the one to give them.
      if ((await watcher.view(run)).plan !== view.plan) continue;
    }
    if (isOnItsWay(view)) {
      const { escorting, failureOf } = await import('../forge/follow.js');
      const { forge } = await escorting(hosting, run, () =>
        until(hosting, run, (view) => isAtRest(view) && !isOnItsWay(view)),
      );
      if (forge?.state === 'retrying') throw failureOf({ run, forge });
      continue;
    }
    if (statusOf(view, true) !== 'waiting') {
      await host.jobs.stopDriving(run);
      watcher.release(run);
    }
    return runReport(view, true);
  }
}

async function until({ watcher, session }: Hosting, run: string, test: (view: RunView) => boolean): Promise<RunView> {
  const { bus } = session;
  const follower = watcher.follow(run);
  const reached = follower.until(test, bus.signal);
  reached.catch(() => {});
  let before = follower.view;
  for (let ms = SILENCE_MS.first; ; ) {
    let cancel = (): void => {};
    const silence = new Promise<false>((resolve) => {
      cancel = bus.clock.after(ms, () => resolve(false));
    });
    const found = await Promise.race([reached, silence]).finally(cancel);
    if (found) return found;
    const { view } = follower;
    const why = view && view === before ? await whyStalled(session, view) : undefined;
    // A stall that is for good is in the journal by now, and is reported from there.
    if (why && !(await follower.current())?.halts?.length) bus.warn(why);
    ms = view === before ? Math.min(2 * ms, SILENCE_MS.longest) : SILENCE_MS.first;
    before = view;
  }
}
