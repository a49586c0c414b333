import { announce, type CheckUnderWay, type OfStep } from '../../machines/events.js';
import type { Session } from '../../session/session.js';
import { beginTiming } from './timing.js';

/** What ends sooner is not worth a place in the journal. */
const SHOWN_AFTER_MS = 2000;
/** Each check is prepared and takes its turn, mostly in no time. A trace has those stages only where they took some. */
const TIMED_AFTER_MS = 100;

type Doing = Pick<CheckUnderWay, 'stage' | 'command'>;

/** Does some work, and tells whoever watches what it is. */
export type Showing = <T>(
  doing: Doing,
  work: () => Promise<T>,
  exitCodeOf?: (result: T) => number | null,
) => Promise<T>;

type Checker = Pick<CheckUnderWay, 'job' | 'task' | 'on'> & {
  run: string;
  resumed: boolean;
  step?: OfStep;
  isProbe?: boolean;
};

export const unshown: Showing = (_, work) => work();

/**
 * Announces what one job's checks are at. `job` is the same for each host that takes it, so one that has `resumed` it
 * can take back what a dead one left standing.
 */
export function announcing(session: Session, { resumed, run, step, isProbe, ...about }: Checker): Showing {
  const { job, on } = about;
  // The work does not depend on who hears of it, and a lost server is reported by the work itself.
  const say = (event: Parameters<typeof announce>[0]): void =>
    void session.sender.perform({ address: 'leader' }, announce(event)).catch(() => {});
  if (resumed) say({ type: 'check.ended', run, job });
  return async (doing, work, exitCodeOf) => {
    const { stage } = doing;
    const since = new Date().toISOString();
    const timing = beginTiming(session);
    let isShown = false;
    let exitCode: number | null | undefined;
    const timer = setTimeout(() => {
      isShown = true;
      say({ type: 'check.started', run, ...about, ...doing, since });
    }, SHOWN_AFTER_MS);
    try {
      const result = await work();
      exitCode = exitCodeOf?.(result);
      return result;
    } finally {
      clearTimeout(timer);
      const isTimed = timing && (stage === 'running' || Date.now() - Date.parse(since) >= TIMED_AFTER_MS);
      if (isTimed) say({ type: 'check.ended', run, job, timed: { ...timing, on, stage, step, isProbe, exitCode } });
      else if (isShown) say({ type: 'check.ended', run, job });
    }
  };
}
