import type { z } from 'zod';
import { checkKinds, checkNames, fieldOf } from '../check-kinds.js';
import type { Check } from '../model.js';
import { duration, flag, mapping, text } from './values.js';

const keys = Object.fromEntries(
  checkNames.map((kind) => [kind, text.optional().describe(checkKinds[kind].help)]),
) as Record<Check['kind'], z.ZodOptional<typeof text>>;

const options = {
  junit: text
    .optional()
    .describe('The JUnit file that `test_passes` writes. Only tests that passed on the base, or are new, must pass.'),
  timeout: duration.optional().describe("For this command. By default its task's, or `30m` for a project's check."),
  exclusive: flag
    .optional()
    .describe('No other check runs beside this command, as when it takes a database or a port.'),
};

export const taskCheck = mapping({ ...keys, ...options }).transform(toCheck);

export const projectCheck = mapping({
  file_exists: keys.file_exists,
  test_passes: keys.test_passes,
  ...options,
}).transform(toCheck);

type Written = { [Key in Check['kind'] | 'junit']?: string } & { timeout?: number; exclusive?: boolean };

function toCheck(written: Written, context: z.RefinementCtx): Check {
  const { junit, timeout: timeoutMs, exclusive } = written;
  const manner = { ...(timeoutMs !== undefined && { timeoutMs }), ...(exclusive !== undefined && { exclusive }) };
  const checks = checkNames
    .filter((kind) => written[kind])
    .map((kind) => ({ kind, [fieldOf(kind)]: written[kind], ...(junit && { junit }), ...manner }));
  if (checks.length === 0) context.addIssue('names no check\0Write one, such as `test_passes: npm test`.');
  else if (checks.length > 1)
    context.addIssue('holds several checks\0Start each with "- ", as a list item of its own.');
  else if (junit && !written.test_passes)
    context.addIssue('has `junit` without `test_passes`\0Put it beside the command that writes it.');
  else if (Object.keys(manner).length > 0 && !written.test_passes && !written.reproduces)
    context.addIssue('has `timeout` or `exclusive` without a command\0Put it beside the `test_passes` that it is for.');
  return checks[0] as Check;
}
