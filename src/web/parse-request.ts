import type { z } from 'zod';
import { TroupeError } from '../common/errors.js';

/** Checks a request's body or query. Its first fault is put in words for a person, who may have typed it. */
export function parseRequest<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const parsed = schema.safeParse(value, { error: inWords });
  if (parsed.success) return parsed.data;
  throw new TroupeError('bad-argument', parsed.error.issues[0]?.message ?? '');
}

/** A message that the schema itself gives comes before these. */
function inWords(issue: z.core.$ZodRawIssue): string {
  const name = issue.path?.findLast((key) => typeof key === 'string');
  const subject = name === undefined ? 'The request' : `The ${name}`;
  if (issue.code === 'unrecognized_keys') return `${subject} takes no ${JSON.stringify(issue.keys[0])}.`;
  if (issue.input === undefined) return `${subject} is missing.`;
  if (issue.code === 'too_small')
    return issue.origin === 'number' ? `${subject} must be at least ${issue.minimum}.` : `${subject} is empty.`;
  if (issue.code === 'too_big') {
    const unit = { string: ' characters', array: ' items' }[String(issue.origin)] ?? '';
    return `${subject} is over the limit of ${issue.maximum}${unit}.`;
  }
  if (issue.code === 'invalid_value') return `${subject} must be one of ${issue.values.join(', ')}.`;
  return issue.code === 'invalid_type' && issue.expected === 'number'
    ? `${subject} must be a number.`
    : `${subject} is not in the form that the dashboard takes.`;
}
