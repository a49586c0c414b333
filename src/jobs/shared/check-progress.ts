import { announce, type CheckUnderWay } from '../../machines/events.js';
import type { Session } from '../../session/session.js';

/** What ends sooner is not worth a place in the journal. */
const SHOWN_AFTER_MS = 2000;

type Doing = Pick<CheckUnderWay, 'stage' | 'command'>;

/** Does some work, and tells whoever watches what it is. */
export type Showing = <T>(doing: Doing, work: () => Promise<T>) => Promise<T>;

export const unshown: Showing = (_, work) => work();

/**
 * Announces what one job's checks are at. `job` is the same for each host that takes it, so one that has `resumed` it
 * can take back what a dead one left standing.
 */
export function announcing(
  { sender }: Session,
  { resumed, run, ...about }: Pick<CheckUnderWay, 'job' | 'task' | 'on'> & { run: string; resumed: boolean },
): Showing {
  // The work does not depend on who hears of it, and a lost server is reported by the work itself.
  const say = (event: Parameters<typeof announce>[0]): void =>
    void sender.perform({ address: 'leader' }, announce(event)).catch(() => {});
  const sayEnded = (): void => say({ type: 'check.ended', run, job: about.job });
  if (resumed) sayEnded();
  return async (doing, work) => {
    const since = new Date().toISOString();
    let isShown = false;
    const timer = setTimeout(() => {
      isShown = true;
      say({ type: 'check.started', run, ...about, ...doing, since });
    }, SHOWN_AFTER_MS);
    try {
      return await work();
    } finally {
      clearTimeout(timer);
      if (isShown) sayEnded();
    }
  };
}
