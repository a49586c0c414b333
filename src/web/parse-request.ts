import type { z } from 'zod';
import { TroupeError } from '../common/errors.js';
import { faultOf } from '../common/in-words.js';

/** Checks a request's body or query. Its first fault is put in words for a person, who may have typed it. */
export function parseRequest<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const parsed = schema.safeParse(value, { error: inWords });
  if (parsed.success) return parsed.data;
  throw new TroupeError('bad-argument', parsed.error.issues[0]?.message ?? '');
}

/** A message that the schema itself gives comes before these. */
function inWords(issue: z.core.$ZodRawIssue): string {
  return `The ${issue.path?.findLast((key) => typeof key === 'string') ?? 'request'} ${faultOf(issue)}.`;
}
