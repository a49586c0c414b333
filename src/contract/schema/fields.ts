import type { z } from 'zod';
import { type Fault, isRecord, type KeyPath, pathText } from '../source.js';

export interface Salvage<T> {
  fields: Partial<T>;
  /** Keys that were written and could not be read. Rules that rest on one stay silent. */
  broken: Set<string>;
  faults: Fault[];
}

/** Reads a mapping whose keys are all optional, and keeps the sound ones, so that one fault hides no other. */
export function salvage<T extends object>(
  schema: z.ZodType<T>,
  value: unknown,
  path: KeyPath,
  whole: string,
): Salvage<T> {
  const result = schema.safeParse(value);
  if (result.success) return { fields: result.data, broken: new Set(), faults: [] };
  const { issues } = result.error;
  const broken = new Set(issues.map((issue) => String(issue.path[0])));
  const sound = Object.entries(isRecord(value) ? value : {}).filter(([key]) => !broken.has(key));
  return {
    fields: schema.safeParse(Object.fromEntries(sound)).data ?? {},
    broken,
    faults: issues.map((issue) => faultOf(issue, path, whole)),
  };
}

function faultOf(issue: z.core.$ZodIssue, base: KeyPath, whole: string): Fault {
  const [problem, advice = 'Correct it.'] = issue.message.split('\0');
  const subject = issue.path.length > 0 ? `\`${pathText(issue.path).slice(0, 120)}\` in ${whole}` : whole;
  const part = issue.code === 'custom' && issue.params?.isKey ? 'key' : undefined;
  return { code: 'schema', path: [...base, ...issue.path], problem: `${subject} ${problem}`, advice, part };
}
