import prettyMs from 'pretty-ms';
import { clip } from '../../common/caps.js';
import type { CheckUnderWay } from '../../machines/events.js';

const PLACES = { base: 'on the base', merge: 'on the merged work', head: 'on the head' };

/** With `now`, it says for how long. */
export function describeCheck({ stage, command, task, on, since }: CheckUnderWay, now?: number): string {
  const place = task === undefined ? (on ? ` ${PLACES[on]}` : '') : ` for ${task}`;
  const shown = `\`${clip(command?.replace(/\n.*/s, ' …') ?? '', 80)}\``;
  const doing = {
    preparing: `Installing and building${place}`,
    waiting: `${shown}${place} waits for other checks to end`,
    running: `Running ${shown}${place}`,
  };
  return now === undefined ? doing[stage] : `${doing[stage]} (${duration(since, now)})`;
}

export function duration(from: string, to: number): string {
  return prettyMs(Math.max(0, to - Date.parse(from)), { unitCount: 2, secondsDecimalDigits: 0 }).replace(
    /^\d+ms$/,
    '0s',
  );
}
