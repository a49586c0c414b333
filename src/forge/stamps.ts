// A forge gives times in whole seconds, so a second change within one may leave no trace in a list.
import { randomUUID } from 'node:crypto';
import { digest } from '../common/slug.js';
import { msOf } from '../common/utc.js';

const SETTLED_MS = 2000;

/** `now` is the time on the forge before the item was read. */
export function isSettled(updated: string, now: number): boolean {
  return msOf(updated) + SETTLED_MS <= now;
}

/** The same stamp is given twice only once its second is safely over. `shown` is what else the list tells. */
export function stampOf(updated: string, now: number, shown: unknown[]): string {
  return `${updated} ${isSettled(updated, now) ? digest(JSON.stringify(shown)) : randomUUID()}`;
}
