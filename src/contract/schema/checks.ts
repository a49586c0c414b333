import type { z } from 'zod';
import { checkKinds, checkNames, fieldOf } from '../check-kinds.js';
import type { Check } from '../model.js';
import { mapping, text } from './values.js';

const keys = Object.fromEntries(
  checkNames.map((kind) => [kind, text.optional().describe(checkKinds[kind].help)]),
) as Record<Check['kind'], z.ZodOptional<typeof text>>;

const junit = text
  .optional()
  .describe('The JUnit file that `test_passes` writes. Only tests that passed on the base, or are new, must pass.');

export const taskCheck = mapping({ ...keys, junit }).transform(toCheck);

export const projectCheck = mapping({ file_exists: keys.file_exists, test_passes: keys.test_passes, junit }).transform(
  toCheck,
);

function toCheck(written: { [Key in Check['kind'] | 'junit']?: string }, context: z.RefinementCtx): Check {
  const { junit } = written;
  const checks = checkNames
    .filter((kind) => written[kind])
    .map((kind) => ({ kind, [fieldOf(kind)]: written[kind], ...(junit && { junit }) }));
  if (checks.length === 0) context.addIssue('names no check\0Write one, such as `test_passes: npm test`.');
  else if (checks.length > 1)
    context.addIssue('holds several checks\0Start each with "- ", as a list item of its own.');
  else if (junit && !written.test_passes)
    context.addIssue('has `junit` without `test_passes`\0Put it beside the command that writes it.');
  return checks[0] as Check;
}
