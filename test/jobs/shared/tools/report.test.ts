import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callTool } from '../../../../src/agents/tools/call-tool.js';
import { reportTool } from '../../../../src/jobs/shared/tools/report.js';
import { scratch } from '../../../support/scratch.js';

test.each([
  ['review', { verdict: 'pass' }],
  ['result', { status: 'DONE', result: { lines: 3 } }],
  ['result', { status: 'DONE', result: [{ file: 'a.js' }] }],
] as const)('the report tool takes what the prompt of a %s allows: %j', async (form, report) => {
  const tools = [reportTool(form, join(scratch(), 'report.json'))];
  expect(await callTool({ role: 'leaf', tools }, 'report', report)).toMatchObject({ isError: false });
});
