import prettyMs from 'pretty-ms';
import type { CheckUnderWay } from '../../machines/events.js';
import { checkInWords } from '../../views/checking.js';

/** With `now`, it says for how long. */
export function describeCheck(check: CheckUnderWay, now?: number): string {
  return now === undefined ? checkInWords(check) : `${checkInWords(check)} (${duration(check.since, now)})`;
}

export function duration(from: string, to: number): string {
  return prettyMs(Math.max(0, to - Date.parse(from)), { unitCount: 2, secondsDecimalDigits: 0 }).replace(
    /^\d+ms$/,
    '0s',
  );
}
