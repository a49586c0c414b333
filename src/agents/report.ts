import { createReadStream } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { text as textOf } from 'node:stream/consumers';
import { z } from 'zod';
import { limits } from '../common/limits.js';
import { optional } from '../common/optional.js';
import { type FoundJson, jsonObjectsIn } from './json-in-text.js';

// Models write one item for a list, either case for a name, and numbers in quotes.
const list = <T extends z.ZodType>(item: T): z.ZodPreprocess<z.ZodArray<T>> =>
  z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item));
const oneOf = <const T extends readonly string[]>(...names: T): z.ZodType<T[number]> =>
  z.preprocess(
    (value) =>
      names.find((name) => typeof value === 'string' && name.toLowerCase() === value.trim().toLowerCase()) ?? value,
    z.enum(names),
  );
const number = (schema: z.ZodNumber): z.ZodType<number> =>
  z.preprocess((value) => (typeof value === 'string' ? Number(value) : value), schema);

const sentences = list(z.string())
  .default([])
  .nullable()
  .transform((items) => (items ?? []).filter((item) => item.trim()));
const amount = number(z.number().nonnegative());

export const reportedUsageSchema = optional(
  z
    .object({ inputTokens: optional(amount), outputTokens: optional(amount), usd: optional(amount) })
    .transform(({ inputTokens = 0, outputTokens = 0, usd = null }) => ({ inputTokens, outputTokens, usd })),
);

const replySchema = z.object({
  remark: number(z.number()),
  text: z.preprocess((value) => (value === null ? '' : value), z.string().trim()),
  changed: optional(z.boolean()).catch(undefined),
  lesson: z.preprocess((value) => (value === null ? '' : value), z.string().trim().optional()).catch(undefined),
});

export const workReportSchema = z.object({
  status: oneOf('DONE', 'PARTIAL', 'BLOCKED'),
  summary: z.preprocess((value) => value ?? '', z.string()).default(''),
  remaining: sentences,
  needs: sentences,
  learned: sentences,
  /** It has followed a steer that goes against one of its checks. */
  torn: optional(z.boolean()).catch(undefined),
  reply: optional(z.string()),
  /** To remarks on the work. What is no reply is left out, and asked for again. */
  replies: list(z.unknown())
    .transform((items) => items.flatMap((item) => replySchema.safeParse(item).data ?? []))
    .optional(),
  result: optional(z.unknown()),
  confidence: optional(number(z.number().min(0).max(1))),
  assumptions: sentences,
  warnings: sentences,
  usage: reportedUsageSchema,
});
export type WorkReport = z.infer<typeof workReportSchema>;

const findingSchema = z.preprocess(
  (value) => (typeof value === 'string' ? { text: value } : value),
  z.object({
    file: optional(z.string()),
    // Of a range such as "12-20", the start.
    line: optional(z.preprocess((value) => Number.parseInt(String(value), 10) || undefined, z.number().optional())),
    text: z.string(),
  }),
);

// What is no answer is left out, and asked for again, since a report was once free to use this key for anything.
const cautionAnswerSchema = z.object({ kind: z.string().trim().toLowerCase(), answer: z.string().trim() });
const cautionAnswers = list(z.unknown())
  .transform((items) => items.flatMap((item) => cautionAnswerSchema.safeParse(item).data ?? []))
  .optional();

export const reviewReportSchema = z.object({
  verdict: oneOf('pass', 'fail'),
  findings: z.preprocess((value) => value || [], list(findingSchema)).default([]),
  cautions: cautionAnswers,
  usage: reportedUsageSchema,
});
export type ReviewReport = z.infer<typeof reviewReportSchema>;

export const plannerReportSchema = z
  .object({
    question: optional(z.string()),
    level: optional(oneOf('L1', 'L2', 'L3')),
    reason: optional(z.string()),
    intent: optional(
      z.preprocess(
        (value) => (typeof value === 'string' ? { kind: value } : value),
        z.object({
          kind: optional(z.string()),
          scope: optional(list(z.string()).transform((parts) => parts.join(', '))),
          risk: optional(z.string()),
          ambiguities: sentences,
        }),
      ),
    ),
    contract: optional(z.unknown()),
    /** In place of a contract, in an amendment. */
    patch: optional(z.unknown()),
    /** It has made the change itself. */
    done: optional(
      z.preprocess((value) => (value === 'true' || value === 'false' ? value === 'true' : value), z.boolean()),
    ),
    learned: sentences,
    warnings: sentences,
    /** In place of a contract, where the goal is a question. */
    answer: optional(z.string()),
    usage: reportedUsageSchema,
  })
  .superRefine((report, context) => {
    if (report.question !== undefined || report.answer !== undefined || report.patch !== undefined) return;
    for (const field of ['level', 'contract'] as const) {
      if (report[field] !== undefined) continue;
      context.addIssue({ code: 'custom', path: [field], message: 'it is needed unless you ask a `question`' });
    }
  });
export type PlannerReport = z.infer<typeof plannerReportSchema>;

export type Reading<T> = { report: T } | { problem: string };

const NO_REPORT = 'You gave no report: there is no report file and no last message. Give it as one JSON object.';

/** A problem as a person is told of it. One that `readReport` did not word is marked as words for the agent. */
export function faultOf({ problem }: { problem: string }): string {
  if (problem === NO_REPORT) return 'It left no report file and no last message.';
  const flaw = /^Your ((?:report file|last message) .*)\. [^.]+\.$/s.exec(problem)?.[1];
  if (flaw === undefined) return `Troupe's last objection to it was: "${problem}"`;
  return `Its ${flaw.replace(/` \(.*?\)(?=; `|$)/gs, '`')}.`;
}

/** Reads the report file if it holds anything, else the last message. A problem is worded for the model. */
export async function readReport<T>(
  schema: z.ZodType<T>,
  sources: { file: string; text: string },
): Promise<Reading<T>> {
  const entry = await lstat(sources.file).catch(() => undefined);
  if (entry?.isFile() && entry.size > limits.messageBytes) {
    return { problem: `Your report file is over the limit of ${limits.messageBytes / 1024} KB. Write a shorter one.` };
  }
  const saved = entry?.isFile() ? await textOf(createReadStream(sources.file, { end: limits.messageBytes })) : '';
  if (saved.trim()) return parseReport(schema, saved, 'Your report file');
  if (sources.text.trim()) return parseReport(schema, sources.text.slice(-limits.messageBytes), 'Your last message');
  return { problem: NO_REPORT };
}

function parseReport<T>(schema: z.ZodType<T>, text: string, where: string): Reading<T> {
  const found = jsonObjectsIn(text);
  // Earlier reports are drafts, so a last one that is faulty must not fall back on them. Other JSON is quoted code.
  const last = found.findLast((each) => isMeantAsReport(each, schema)) ?? found.at(-1);
  if (!last) return { problem: `${where} holds no JSON object. Give your report as one JSON object.` };
  if ('fault' in last) return { problem: `${where} holds JSON that ${last.fault}. Give the whole report again.` };
  const parsed = schema.safeParse(last.value);
  if (parsed.success) return { report: parsed.data };
  const faults = parsed.error.issues.slice(0, 10).map(({ path, message }) => `\`${path.join('.')}\` (${message})`);
  return { problem: `${where} has wrong or missing fields: ${faults.join('; ')}. Give the whole report again.` };
}

function isMeantAsReport(found: FoundJson, schema: z.ZodType): boolean {
  const fields = schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
  if ('fault' in found) return fields.some((field) => found.source.includes(`"${field}"`));
  return fields.some((field) => Object.hasOwn(Object(found.value), field)) || schema.safeParse(found.value).success;
}
