// How a provider at its limit is left alone. Admission, a goal and a member each store only their count of pauses in a row.
const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 10 * 60_000;
const MOST_PAUSES = 8;

export function pausesAfterCall(pauses: number, wasPaused: boolean): number {
  return wasPaused ? pauses + 1 : 0;
}

/** The length of the latest of these pauses. It grows even if the provider says "at once". */
export function pauseMs(pauses: number, retryAfterMs: number | undefined): number {
  const backoff = Math.min(FIRST_PAUSE_MS * 2 ** (pauses - 1), LONGEST_PAUSE_MS);
  return Math.max(retryAfterMs ?? backoff, 100 * 2 ** Math.min(pauses - 1, 12));
}

/** For work outside a run, which nobody can cancel. A run waits for as long as it takes. */
export function mayPauseAgain(pauses: number): boolean {
  return pauses < MOST_PAUSES;
}
