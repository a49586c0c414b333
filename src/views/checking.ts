import { clip } from '../common/caps.js';
import type { CheckUnderWay } from '../machines/events.js';

const PLACES = { base: 'on the base', merge: 'on the merged work', head: 'on the head' };

export function checkInWords({ stage, command, task, on }: CheckUnderWay): string {
  const place = task === undefined ? (on ? ` ${PLACES[on]}` : '') : ` for ${task}`;
  const shown = `\`${clip(command?.replace(/\n.*/s, ' …') ?? '', 80)}\``;
  const doing = {
    preparing: `Installing and building${place}`,
    waiting: `${shown}${place} waits for other checks to end`,
    running: `Running ${shown}${place}`,
  };
  return doing[stage];
}
