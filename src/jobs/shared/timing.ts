import { hostname } from 'node:os';
import { isTracing } from '../../common/tracing.js';
import type { Timing } from '../../machines/events.js';
import type { Session } from '../../session/session.js';

/** Notes that some work begins here and now. Only a trace needs that, so without one it is undefined. */
export function beginTiming({ env }: Pick<Session, 'env'>): Timing | undefined {
  return isTracing(env) ? { since: new Date().toISOString(), host: hostname(), pid: process.pid } : undefined;
}
