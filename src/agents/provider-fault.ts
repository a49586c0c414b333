import type { Ending } from './agent.js';

export type Fault = Extract<Ending, { message: string }>;

const STATUS = /\b(?:status(?: ?code)?|code|HTTP|API Error)\W{1,4}([45]\d\d)\b/i;
const LIMITED =
  /usage limit|rate.?limit|limit reached|hit your .{0,20}limit|quota|too many requests|resource.exhausted|out of credits|credit balance|insufficient (?:balance|credits)|spend cap/i;
const REFUSED =
  /(?:invalid|incorrect|missing) (?:x-)?api.key|api.key (?:is )?(?:not valid|invalid|missing|expired)|unauthori[sz]ed|unauthenticated|authentication|not (?:logged|signed) in|(?:log|sign) in again/i;
const OUTAGE =
  /overloaded|at capacity|high demand|service unavailable|bad gateway|internal server error|stream disconnected|connection (?:error|refused|failed)|(?:unable to|cannot) connect|error sending request|fetch failed|request timed out|waiting for network|ECONN(?:REFUSED|RESET)|ENOTFOUND|EAI_AGAIN|ETIMEDOUT/i;

/**
 * Whose fault an error is, by its HTTP status and else by its wording. It is only for an error that a program or an SDK
 * reports: what a model says or a command prints may well speak of rate limits.
 */
export function faultOf(text: string, httpStatus?: number | null, retryAfterMs?: number): Fault {
  const message = text.trim();
  const kind = kindOf(message, httpStatus ?? Number(STATUS.exec(message)?.[1]));
  const passes = kind === 'limited' || kind === 'outage';
  return passes && retryAfterMs !== undefined && retryAfterMs > 0 ? { kind, message, retryAfterMs } : { kind, message };
}

/** An error that a program goes on retrying is one that passes, whatever its wording. */
export function passingFault(text: string): Fault {
  const { kind, message } = faultOf(text);
  return { kind: kind === 'outage' ? kind : 'limited', message };
}

function kindOf(message: string, status: number): Fault['kind'] {
  if (status === 429 || status === 402) return 'limited';
  if (status >= 500 || status === 408) return 'outage';
  if (status === 401) return 'refused';
  if (LIMITED.test(message)) return 'limited';
  if (status === 403 || REFUSED.test(message)) return 'refused';
  return OUTAGE.test(message) ? 'outage' : 'failed';
}
