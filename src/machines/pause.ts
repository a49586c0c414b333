const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 10 * 60_000;

/** How long to leave a provider alone after `earlier` pauses in a row. It grows even if the provider says "at once". */
export function pauseMs(earlier: number, retryAfterMs: number | undefined): number {
  const backoff = Math.min(FIRST_PAUSE_MS * 2 ** earlier, LONGEST_PAUSE_MS);
  return Math.max(retryAfterMs ?? backoff, 100 * 2 ** Math.min(earlier, 12));
}
