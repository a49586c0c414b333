import { rm, writeFile } from 'node:fs/promises';
import { z } from 'zod';
import { type Tool, tool } from '../../../agents/agent.js';
import { replySchema } from '../../../store/remarks.js';

const sentences = z.array(z.string()).optional();
const finding = z.union([z.string(), z.number(), z.boolean(), z.looseObject({})]);

const work = z.looseObject({
  status: z.enum(['DONE', 'PARTIAL', 'BLOCKED']),
  summary: z.string(),
  remaining: sentences,
  needs: sentences,
  learned: sentences,
});

/** Fields beyond these pass, as some prompts ask for more. */
const forms = {
  work,
  feedback: work.extend({
    replies: z.array(replySchema).optional(),
  }),
  result: z.looseObject({
    status: z.enum(['DONE', 'PARTIAL', 'BLOCKED']),
    result: z.union([finding, z.array(finding)]).optional(),
    summary: z.string().optional(),
    confidence: z.number().optional(),
    assumptions: sentences,
    warnings: sentences,
    remaining: sentences,
  }),
  thought: z.looseObject({
    reply: z.string().optional(),
    agree: z.boolean().optional(),
    keep: z.boolean().optional(),
    learned: sentences,
  }),
  review: z.looseObject({
    verdict: z.enum(['pass', 'fail']),
    findings: z
      .array(z.object({ file: z.string().optional(), line: z.number().optional(), text: z.string() }))
      .optional(),
    cautions: z
      .array(z.object({ kind: z.string(), answer: z.string() }))
      .optional()
      .describe('Only once you have been shown some.'),
  }),
};

/** Resolves with what the agent has yet to do, if anything. */
export type OnReport = (report: unknown) => Promise<string | undefined>;

/** For an agent that may not write files, or not outside its folder. */
export function reportTool(form: keyof typeof forms, file: string, onReport?: OnReport): Tool {
  return tool({
    name: 'report',
    description: 'Write your report, in the form that your prompt gives. A later one replaces it. Call it last.',
    input: forms[form],
    async call(report) {
      // Never through a link that the agent has put there.
      await rm(file, { force: true });
      await writeFile(file, JSON.stringify(report), { flag: 'wx' });
      return (await onReport?.(report)) ?? 'Your report is written. You may stop.';
    },
  });
}
