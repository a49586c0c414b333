// What is wrong with a value, for a person and not in zod's terms.
import type { z } from 'zod';

/** The first few faults of a parse that was given `{ error: faultOf }`. */
export function faultsInWords({ issues }: z.ZodError): string {
  return issues
    .slice(0, 3)
    .map(({ path, message }) => `${path.length > 0 ? `\`${path.join('.')}\`` : 'it'} ${message}`)
    .join(', ');
}

/** It is to follow the name of the field. */
export function faultOf(issue: z.core.$ZodRawIssue): string {
  if (issue.code === 'unrecognized_keys') return `takes no ${JSON.stringify(issue.keys[0])}`;
  if (issue.input === undefined) return 'is missing';
  if (issue.code === 'too_small') return issue.origin === 'number' ? `must be at least ${issue.minimum}` : 'is empty';
  if (issue.code === 'too_big') {
    const unit = { string: ' characters', array: ' items' }[String(issue.origin)] ?? '';
    return `is over the limit of ${issue.maximum}${unit}`;
  }
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  const wanted = issue.code === 'invalid_type' && { number: 'a number', string: 'text' }[String(issue.expected)];
  return wanted ? `must be ${wanted}` : 'is not in the right form';
}
