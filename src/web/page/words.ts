import { inDollars } from '../../common/money.js';
import type { Cost } from '../protocol.js';

export { hasEnded } from '../../machines/steering/standing.js';
export { standing } from '../../views/needs.js';

const clockFormat = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const dayFormat = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export function duration(ms: number): string {
  const seconds = Math.round(Math.max(ms, 0) / 1000);
  if (ms < 9950) return `${Number((Math.max(ms, 0) / 1000).toFixed(1))}s`;
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function age(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (!(minutes >= 1)) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / (24 * 60))} days ago`;
}

export function clock(at: string): string {
  return formatted(at, clockFormat);
}

export function day(at: string): string {
  return formatted(at, dayFormat);
}

export function money({ launches, unpriced, usd }: Cost): string {
  if (launches === 0) return 'no model calls';
  if (usd === null || (usd === 0 && unpriced > 0)) return 'unknown';
  return unpriced > 0 ? `at least ${inDollars(usd)}` : inDollars(usd);
}

/** An agent that was called used tokens, so a count of none means that it did not say. */
export function tokens(count: number): string {
  return count === 0 ? 'unknown' : compact.format(count);
}

/** Anyone can send mail, so its time may be no time at all. */
function formatted(at: string, format: Intl.DateTimeFormat): string {
  return Number.isNaN(Date.parse(at)) ? '' : format.format(new Date(at));
}
