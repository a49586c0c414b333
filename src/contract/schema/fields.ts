import type { z } from 'zod';
import { clip } from '../../common/caps.js';
import { limits } from '../../common/limits.js';
import { TOO_MANY_VALUES } from '../source/excess.js';
import { type Fault, fault, isRecord, type KeyPath, pathText } from '../source/source.js';

export interface Salvage<T> {
  fields: Partial<T>;
  /** Keys that were written and could not be read. Rules that rest on one stay silent. */
  broken: Set<string>;
  faults: Fault[];
  /** Where a part of `fields` was written, though list items before it may have been dropped. */
  at(path: KeyPath): KeyPath;
}

/** Reads a mapping whose keys are all optional. It keeps sound keys and list items, so that one fault hides no other. */
export function salvage<T extends object>(
  schema: z.ZodType<T>,
  value: unknown,
  base: KeyPath,
  whole: string,
): Salvage<T> {
  if (isHuge(value, base.length === 0)) {
    const problem = `${whole} ${TOO_MANY_VALUES.problem}${base.length === 0 ? ' outside its tasks' : ''}`;
    const faults = [fault('too-large', base, problem, TOO_MANY_VALUES.advice)];
    const broken = new Set([...Object.keys(value ?? {}), 'tasks']);
    return { fields: {}, broken, faults, at: (path) => [...base, ...path] };
  }
  const result = schema.safeParse(value);
  if (result.success) return { fields: result.data, broken: new Set(), faults: [], at: (path) => [...base, ...path] };
  const { issues } = result.error;
  const broken = new Set(issues.map((issue) => String(issue.path[0])));
  const unsound = new Set(issues.map(({ path }) => pathText(path.slice(0, 2))));
  const kept = new Map<PropertyKey, number[]>();
  const sound = Object.entries(isRecord(value) ? value : {}).flatMap(([key, field]) => {
    if (!broken.has(key)) return [[key, field]];
    if (!Array.isArray(field) || unsound.has(key)) return [];
    const indexes = [...field.keys()].filter((index) => !unsound.has(pathText([key, index])));
    kept.set(key, indexes);
    return [[key, indexes.map((index) => field[index])]];
  });
  return {
    fields: schema.safeParse(Object.fromEntries(sound)).data ?? {},
    broken,
    faults: issues.map((issue) => faultOf(issue, base, whole)),
    at: (path) => [
      ...base,
      ...path.map((step, depth) => (depth === 1 && kept.get(path[0] ?? '')?.[Number(step)]) || step),
    ],
  };
}

/** Asked first, since the schema spends a kilobyte on each faulty value. What it does not look into is not counted. */
function isHuge(value: unknown, isTop: boolean): boolean {
  const found = [value];
  for (const each of found) {
    if (typeof each !== 'object' || each === null) continue;
    for (const [key, inner] of Object.entries(each)) {
      const isUnread = key.startsWith('x-') || (isTop && each === value && key === 'tasks');
      if (!isUnread && found.push(inner) > limits.valuesPerTask) return true;
    }
  }
  return false;
}

function faultOf(issue: z.core.$ZodIssue, base: KeyPath, whole: string): Fault {
  const [problem, advice = 'Correct it.'] = issue.message.split('\0');
  const subject = issue.path.length > 0 ? `\`${clip(pathText(issue.path), 120)}\` in ${whole}` : whole;
  const part = issue.code === 'custom' && issue.params?.isKey ? 'key' : undefined;
  return { code: 'schema', path: [...base, ...issue.path], problem: `${subject} ${problem}`, advice, part };
}
