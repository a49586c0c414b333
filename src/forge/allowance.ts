// A forge's rate limits, as its answers tell of them.
import type { Answer } from './exchange.js';

const MINUTE = 60_000;
const LONGEST_WAIT_MS = 61 * MINUTE;
/** The token may be a person's own, so this share of its requests is left to them. */
const SPARE = 0.02;

export class Allowance {
  private until = 0;
  private strikes = 0;

  /** How long nothing may be sent. */
  get waitMs(): number {
    return Math.max(0, this.until - Date.now());
  }

  /** Takes note of an answer. True if a limit refused the request. */
  note({ status, headers, text }: Answer): boolean {
    // The forge's own clock counts, since this machine's may differ.
    const now = Date.parse(headers.date ?? '') || Date.now();
    const after = headers['retry-after'];
    const asked =
      after === undefined ? Number.NaN : /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - now;
    const left = Number(headers['x-ratelimit-remaining']);
    const isLow = left <= (Number(headers['x-ratelimit-limit']) || 0) * SPARE;
    const reset = isLow ? Number(headers['x-ratelimit-reset']) * 1000 - now : Number.NaN;
    const isRefused =
      status === 429 || (status === 403 && (after !== undefined || left === 0 || /rate limit|abuse/i.test(text)));

    // Requests that were under way together are one strike.
    if (this.waitMs === 0) this.strikes = isRefused ? this.strikes + 1 : 0;
    const waits = [status >= 400 ? asked : Number.NaN, reset].filter((ms) => !Number.isNaN(ms));
    if (isRefused && waits.length === 0) waits.push(MINUTE * 2 ** Math.max(0, this.strikes - 1));
    const mayHold = isRefused || isLow;
    if (mayHold && waits.length > 0)
      this.until = Math.max(this.until, Date.now() + Math.min(Math.max(1000, ...waits), LONGEST_WAIT_MS));
    return isRefused;
  }
}
