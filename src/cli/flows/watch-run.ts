import type { Session } from '../../session/session.js';
import { observe, runStatus } from '../../team/reading.js';
import { Watcher } from '../../team/watching/watcher.js';
import type { RunReport } from '../../views/run-report.js';
import type { Invocation } from '../invocation.js';
import { sayProgress } from '../print/progress.js';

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
      const [{ showBoard }] = await Promise.all([import('../board/board.js'), watcher.watchAll()]);
      closeBoard = showBoard(invocation, watcher.store, () => first.run);
    } else {
      await follower.current();
      invocation.say(`Watching the run ${first.run}.`);
    }
    return await observe(session, follower, invocation.signal);
  } finally {
    closeBoard?.();
    watcher.stop();
  }
}
