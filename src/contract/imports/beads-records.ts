// beads' issues as `bd export` writes them, one on each line, or as one JSON array.
import { z } from 'zod';
import { jsonOf } from '../../common/json.js';
import { diagnostic, type Place } from '../diagnostic.js';
import { isRecord, pathText } from '../source/source.js';
import { placer } from '../source/text.js';
import { yamlSource } from '../source/yaml-source.js';
import type { Plan, PlanFile } from './plan.js';

const prose = z.string().nullish();
const mark = z.boolean().nullish();
const linkSchema = z.union([
  z.object({ depends_on_id: z.string(), type: prose }),
  // As `bd show --json` has them.
  z
    .object({ id: z.string(), dependency_type: prose })
    .transform(({ id, dependency_type }) => ({ depends_on_id: id, type: dependency_type })),
]);
const issueSchema = z.object({
  id: z.string().min(1),
  title: z.string(),
  description: prose,
  design: prose,
  notes: prose,
  acceptance_criteria: prose,
  status: prose,
  issue_type: prose,
  ephemeral: mark,
  pinned: mark,
  is_template: mark,
  await_type: prose,
  await_id: prose,
  dependencies: z.array(linkSchema).nullish(),
});
export type Issue = z.infer<typeof issueSchema>;

export interface Row {
  value: unknown;
  place: Place;
}

/** Undefined for a file that is not beads'. */
export function rowsOf(file: PlanFile): Row[] | undefined {
  const { text, source = isArrayInJsonl(file) ? yamlSource(text, file.file) : undefined } = file;
  const at = isRecord(source?.value) && 'schema_version' in source.value ? ['data'] : [];
  const list = at.length > 0 && isRecord(source?.value) ? source.value.data : source?.value;
  if (source && Array.isArray(list)) {
    if (!list.slice(0, 100).some(isIssue)) return undefined;
    return list.map((value, index) => ({ value, place: source.locate([...at, index]) }));
  }
  const lines = [...text.matchAll(/^[ \t]*\S[^\n]*/gm)];
  if (!lines.slice(0, 100).some(([line]) => isIssue(jsonOf(line)))) return undefined;
  const place = placer(text, file.file);
  return lines.map(({ 0: line, index }) => ({ value: jsonOf(line), place: place(index, index + line.length) }));
}

export function readIssue({ value, place }: Row, plan: Plan): Issue | undefined {
  if (isRecord(value) && value._type !== undefined && value._type !== 'issue') return undefined;
  const { data, error } = issueSchema.safeParse(value);
  if (data) return data;
  const why = isRecord(value)
    ? `\`${pathText(error.issues[0]?.path ?? [])}\` is missing or of the wrong type`
    : 'it is no JSON object';
  const problem = `this cannot be read as an issue: ${why}`;
  plan.errors.push(diagnostic('unreadable-task', problem, 'Correct it, or run `bd export` again.', place));
  return undefined;
}

function isIssue(value: unknown): boolean {
  const hasMark = isRecord(value) && ['issue_type', 'status', 'priority'].some((key) => key in value);
  return hasMark && issueSchema.safeParse(value).success;
}

function isArrayInJsonl({ file, text }: PlanFile): boolean {
  return /\.jsonl$/i.test(file) && /^\s*\[\s*\{/.test(text);
}
