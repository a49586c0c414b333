import { setTimeout as delay } from 'node:timers/promises';
import { reportOn, runStatus } from '../team/reading.js';
import type { Session } from '../team/session.js';
import { Watcher } from '../team/watcher.js';
import type { RunReport } from '../views/run-report.js';
import type { Invocation } from './invocation.js';
import { sayProgress } from './print/progress.js';

// A host that is killed announces nothing, so the hosts are asked.
const LOOK_EVERY_MS = 500;

/** Shows a run, waking nobody, until it has ended, waits for a person or has lost its host. */
export async function watchRun(invocation: Invocation, session: Session, typed?: string): Promise<RunReport> {
  const first = await runStatus(session, typed);
  if (first.status !== 'running') return first;
  const watcher = new Watcher(session);
  const follower = watcher.follow(first.run);
  follower.on('event', (event) => sayProgress(invocation, event));
  let closeBoard: (() => void) | undefined;
  try {
    if (invocation.isLive) {
      const [{ showBoard }] = await Promise.all([import('./board/board.js'), watcher.watchAll()]);
      closeBoard = showBoard(invocation, watcher.store, () => first.run);
    } else {
      await follower.current();
      invocation.say(`Watching the run ${first.run}.`);
    }
    for (let before = await follower.current(); ; ) {
      await delay(LOOK_EVERY_MS, undefined, { signal: invocation.signal });
      const view = await follower.current();
      // A run that changes is not at rest, whatever it says: mail under way may set it going again.
      const report = view && view === before ? await reportOn(session, view) : undefined;
      if (report && report.status !== 'running') return report;
      before = view;
    }
  } finally {
    closeBoard?.();
    watcher.stop();
  }
}
