// How long a provider at its limit is left alone, by its count of faults in a row.
import { describeSpan } from '../../common/span.js';

const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 10 * 60_000;
/** No provider's window is longer than a week, whatever it says. */
const LONGEST_ASKED_MS = 7 * 24 * 3_600_000;
/** About an hour of them. */
const MOST_PAUSES = 12;

/** The length of the latest of these pauses. It grows even if the provider says "at once". */
export function pauseMs(pauses: number, retryAfterMs: number | undefined): number {
  const backoff = Math.min(FIRST_PAUSE_MS * 2 ** (pauses - 1), LONGEST_PAUSE_MS);
  return Math.min(Math.max(retryAfterMs ?? backoff, 100 * 2 ** Math.min(pauses - 1, 12)), LONGEST_ASKED_MS);
}

/** Longer than any that Troupe chooses, so the provider has named it, as at the end of a quota. */
export function isLongPause(ms: number): boolean {
  return ms > LONGEST_PAUSE_MS;
}

/** The provider is then left alone until a person says `resume`. */
export function isOutOfPauses(pauses: number): boolean {
  return pauses > MOST_PAUSES;
}

/** The provider's words, and when the latest of these pauses ends. `from` is when word of the fault was sent. */
export function describePause(words: string, pauses: number, ms: number, from: string | undefined): string {
  const said = /[.!?]$/.test(words) ? words : `${words}.`;
  if (isOutOfPauses(pauses)) return `${said} That is ${pauses} times in a row, so it waits for \`troupe resume\`.`;
  return `${said} The pause is ${describeSpan(ms, from)}; \`troupe resume\` ends it.`;
}
