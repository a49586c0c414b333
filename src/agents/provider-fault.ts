import type { Ending } from './agent.js';

export type Fault = Extract<Ending, { message: string }>;

const STATUS = /\b(?:status(?: ?code)?|code|HTTP|API Error)\W{1,4}([45]\d\d)\b/i;
const LIMITED =
  /usage limit|rate.?limit|limit reached|hit your .{0,20}limit|quota|too many requests|resource.exhausted|out of credits|credit balance|insufficient (?:balance|credits)|spend cap/i;
const REFUSED =
  /(?:invalid|incorrect|missing) (?:x-)?api.key|api.key (?:is )?(?:not valid|invalid|missing|expired)|unauthori[sz]ed|unauthenticated|authentication|session expired|not (?:logged|signed) in|(?:log|sign) in again/i;
const REJECTED =
  /\bmodels?\b.{0,100}not (?:found|exist|supported)|requested entity was not found|ModelNotFound|ChatGPT plan, upgrade|missing environment variable/i;
const OUTAGE =
  /overloaded|at capacity|capacity is unavailable|high demand|service unavailable|bad gateway|internal server error|stream disconnected|while reading the server response|connection (?:error|refused|failed)|(?:unable to|cannot) connect|error sending request|fetch failed|request timed out|waiting for network|ECONN(?:REFUSED|RESET)|ENOTFOUND|EAI_AGAIN|ETIMEDOUT/i;
const FULL_CONTEXT =
  /ran out of room|prompt is too long|maximum context length|context.length.exceeded|context (?:size|window) (?:has been|is|was) exceeded|(?:exceeds?|longer than) (?:the |this )?(?:available |model's )?context|input token count.{0,30}exceeds/i;
/** Ollama and llama.cpp pass on whatever their parser said of the model's output, as a 500. Groq says it as a 400. */
const MALFORMED_CALL =
  /(?:pars(?:e|ing)|invalid|incomplete|malformed|empty)\b.{0,30}\b(?:tool|function).(?:call|name)|failed to (?:parse (?:input at pos|XML)|call a function)|XML syntax error|invalid character '.{1,6}' (?:after|in|looking)|unexpected end of JSON input|does not match the expected .{0,30}format|tool.use.failed|tool ".{1,100}" (?:is not declared|not found)/i;
/** Codex calls an answer that a filter or the output limit cut short a disconnection. */
const CUT_SHORT = /incomplete response returned/i;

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

/** An error that a program goes on retrying is one that passes, unless it lies in the conversation. */
export function passingFault(text: string): Fault {
  const { kind, message } = faultOf(text);
  if (isMalformedCall(message) || isFullContext(message)) return { kind, message };
  return { kind: kind === 'outage' ? kind : 'limited', message };
}

export function isMalformedCall(message: string): boolean {
  return MALFORMED_CALL.test(message);
}

export function isFullContext(message: string): boolean {
  return FULL_CONTEXT.test(message);
}

/** A fresh attempt has room again, but not where the context was full before the model's first answer. */
export function withRoomAdvice(ending: Ending, hasAnswered: boolean): Ending {
  if (ending.kind !== 'failed' || !isFullContext(ending.message)) return ending;
  const mend = 'Choose a model with a larger context, or split the task.';
  return hasAnswered
    ? { kind: 'failed', message: `${ending.message}\nThe model's context filled up. ${mend}` }
    : { kind: 'rejected', message: `${ending.message}\nThe model's context is too small for the task. ${mend}` };
}

function kindOf(message: string, status: number): Fault['kind'] {
  if (status === 429 || status === 402) return 'limited';
  if (status === 401) return 'refused';
  if (isMalformedCall(message) || isFullContext(message) || CUT_SHORT.test(message)) return 'failed';
  // Gemini CLI, as an ACP agent, gives 500 for a model that is not found.
  if (status === 500 && REJECTED.test(message)) return 'rejected';
  if (status >= 500 || status === 408 || status === 409) return 'outage';
  if (LIMITED.test(message)) return 'limited';
  if (status === 403 || REFUSED.test(message)) return 'refused';
  if (status >= 400 || REJECTED.test(message)) return 'rejected';
  return OUTAGE.test(message) ? 'outage' : 'failed';
}
