const STEP_MS = 1000;
/** A timer that rings this late shows that the process was not running. */
const LATE_MS = 500;
const LONG_STOP_MS = 5000;

/**
 * Calls `onEnd` once this process has run for `ms`, and returns the way to call that off. Time for which it was stopped
 * does not count, and after a stop it first hears of what ended meanwhile.
 */
export function timeLimit(ms: number, onEnd: () => void): () => void {
  let timer: NodeJS.Timeout;
  const count = (left: number): void => {
    const step = Math.min(left, STEP_MS);
    const since = performance.now();
    timer = setTimeout(() => {
      const passed = Math.max(performance.now() - since, step);
      // Half of a late step counts, so that work which keeps the process busy still runs out of time.
      const rest = left - (passed > step + LATE_MS ? step / 2 : passed);
      if (rest >= 1) count(rest);
      else onEnd();
    }, step);
  };
  count(ms);
  return () => clearTimeout(timer);
}

/** Calls `listener` each time that the process goes on after a stop or a sleep of some seconds, until `signal` aborts. */
export function onWaking(listener: () => void, signal: AbortSignal): void {
  // By the time of day, as the other clock stands still while the machine sleeps.
  let last = Date.now();
  const timer = setInterval(() => {
    if (Date.now() - last > LONG_STOP_MS) listener();
    last = Date.now();
  }, STEP_MS).unref();
  signal.addEventListener('abort', () => clearInterval(timer));
}
