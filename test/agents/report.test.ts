import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { plannerReportSchema, readReport, reviewReportSchema, workReportSchema } from '../../src/agents/report.js';
import { scratch } from '../support/scratch.js';

const fromText = (text: string, schema = workReportSchema) => readReport(schema, { file: '', text });
const fromFile = (content: string | Buffer, text = '') =>
  readReport(workReportSchema, { file: join(scratch({ 'report.json': content }), 'report.json'), text });

const done = '{"status":"DONE","summary":"Added } and {\\"."}';
const lists = { remaining: [], needs: [], learned: [], assumptions: [], warnings: [] };
const read = { report: { status: 'DONE', summary: 'Added } and {".', ...lists } };

describe('finding the report', () => {
  test('an object with nothing in it is one, where nothing is required', async () => {
    expect(await fromText(' { }\n', workReportSchema.pick({ learned: true }))).toEqual({ report: { learned: [] } });
  });

  test.for([
    ['alone', done],
    ['in prose', `Here it is: ${done} Tell me if {anything} is missing.`],
    ['in a fence', `Done.\r\n\`\`\`json\r\n${done}\r\n\`\`\`\r\n`],
    ['after a draft', `{"status":"BLOCKED"} No, wait. ${done}`],
    ['after code that is no JSON', `I wrote {"a": b}. ${done}`],
    ['before other JSON', `${done} The setting is now {"port": 80}.`],
    ['before code that is no JSON', `${done} I wrote {"a": b}.`],
  ])('%s', async ([, text]) => expect(await fromText(text)).toEqual(read));

  test('the file comes before the message, with or without a byte-order mark', async () => {
    expect(await fromFile(`\ufeff${done}\r\n`, '{"status":"BLOCKED"}')).toEqual(read);
  });

  test('an empty file gives way to the message', async () => expect(await fromFile('\n', done)).toEqual(read));

  test('any summary survives', () =>
    fc.assert(
      fc.asyncProperty(fc.string(), async (summary) => {
        const text = `So: ${JSON.stringify({ status: 'DONE', summary })}.`;
        expect(await fromText(text)).toMatchObject({ report: { summary } });
      }),
      { seed: 1 },
    ));
});

describe('a problem', () => {
  test.for([
    [' ', /no report/],
    ['I cannot help with that.', /no JSON object/],
    ['{"status":"DONE","summary":"I ad', /cut off/],
    [`${done} Correction: {"status":"BLOCKED","summary":"I`, /cut off/],
    [`${done} Correction: {"status":"BLOCKED",}`, /not valid/],
    ['{"status":"GREAT","confidence":7}', /`status`.*DONE.*`confidence`/],
    ['{"'.repeat(100_000), /cut off/],
  ] as const)('%# is named', async ([text, problem]) => {
    expect(await fromText(text)).toEqual({ problem: expect.stringMatching(problem) });
  });

  test('a file past the limit is refused', async () => {
    expect(await fromFile(Buffer.alloc(300_000, ' '), done)).toEqual({ problem: expect.stringContaining('256 KB') });
  });
});

describe('what models write', () => {
  test('in a work report', () => {
    const report = {
      status: 'partial',
      remaining: 'docs',
      needs: null,
      reply: null,
      confidence: '0.5',
      usage: { inputTokens: 3 },
    };
    expect(workReportSchema.parse(report)).toEqual({
      ...lists,
      status: 'PARTIAL',
      summary: '',
      remaining: ['docs'],
      confidence: 0.5,
      usage: { inputTokens: 3, outputTokens: 0, usd: null },
    });
  });

  test('in a review', () => {
    const findings = [
      'Too long.',
      { file: 'a.ts', line: '12-20', text: 'Off by one.' },
      { file: null, line: 'n/a', text: 'No tests.' },
    ];
    expect(reviewReportSchema.parse({ verdict: 'FAIL', findings }).findings).toEqual([
      { text: 'Too long.' },
      { file: 'a.ts', line: 12, text: 'Off by one.' },
      { text: 'No tests.' },
    ]);
    expect(reviewReportSchema.parse({ verdict: 'pass', findings: null })).toEqual({ verdict: 'pass', findings: [] });
  });

  test('in a plan, which is a question or a contract', () => {
    expect(plannerReportSchema.parse({ question: 'Which?', level: null })).toEqual({
      question: 'Which?',
      learned: [],
      warnings: [],
    });
    expect(plannerReportSchema.parse({ question: '', level: 'l2', intent: 'docs', contract: { tasks: [] } })).toEqual({
      level: 'L2',
      learned: [],
      warnings: [],
      intent: { kind: 'docs', ambiguities: [] },
      contract: { tasks: [] },
    });
    expect(plannerReportSchema.safeParse({ level: 'L2' }).error.issues).toMatchObject([{ path: ['contract'] }]);
  });
});
