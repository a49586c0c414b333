import { setTimeout as delay } from 'node:timers/promises';
import type { Session } from '../../session/session.js';
import type { RunFollower } from '../../store/run-follower.js';
import type { RunReport } from '../../views/run-report.js';
import { reportOn } from '../reading.js';

// A host that is killed announces nothing, so the hosts are asked.
const LOOK_EVERY_MS = 500;

/** Waits, without hosting or waking anyone, until a run has ended, waits for a person or has lost its host. */
export async function observe(session: Session, follower: RunFollower, signal: AbortSignal): Promise<RunReport> {
  let before = await follower.current();
  for (;;) {
    await delay(LOOK_EVERY_MS, undefined, { signal });
    const view = await follower.current();
    // A run that changes is not at rest, whatever it says: mail under way may set it going again.
    const report = view && view === before ? await reportOn(session, view) : undefined;
    if (report && report.status !== 'running') return report;
    before = view;
  }
}
