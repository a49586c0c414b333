import type { z } from 'zod';
import type { Check } from '../model.js';
import { mapping, text } from './values.js';

const fileExists = text.optional().describe('Passes when this file is in the commit.');
const testPasses = text.optional().describe('Passes when this shell command exits 0.');
const junit = text
  .optional()
  .describe('The JUnit file that `test_passes` writes. Only tests that passed on the base, or are new, must pass.');

const written = mapping({
  file_exists: fileExists,
  export_matches: text.optional().describe('Passes when an output exports this name with its declared signature.'),
  test_passes: testPasses,
  junit,
  reproduces: text
    .optional()
    .describe("Passes when this command fails on the base with the task's tests added, and passes on the result."),
  manual: text.optional().describe('Passes when a person approves the task. Say what to look at.'),
});

export const taskCheck = written.transform(toCheck);

export const projectCheck = mapping({ file_exists: fileExists, test_passes: testPasses, junit }).transform(toCheck);

function toCheck(fields: z.output<typeof written>, context: z.RefinementCtx): Check {
  const { file_exists: path, export_matches: name, test_passes: command, junit, reproduces, manual } = fields;
  const checks: Check[] = [];
  if (path) checks.push({ kind: 'file_exists', path });
  if (name) checks.push({ kind: 'export_matches', name });
  if (command) checks.push({ kind: 'test_passes', command, ...(junit && { junit }) });
  if (reproduces) checks.push({ kind: 'reproduces', command: reproduces });
  if (manual) checks.push({ kind: 'manual', text: manual });
  if (checks.length === 0) context.addIssue('names no check\0Write one, such as `test_passes: npm test`.');
  else if (checks.length > 1)
    context.addIssue('holds several checks\0Start each with "- ", as a list item of its own.');
  else if (junit && !command)
    context.addIssue('has `junit` without `test_passes`\0Put it beside the command that writes it.');
  return checks[0] as Check;
}
