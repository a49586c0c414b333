import { z } from 'zod';
import { toFormat2 } from './format-2.js';
import type { Steps } from './steps.js';

/** By the format that they lead to, lowest first. */
export const migrations = new Map<number, Steps>([[2, toFormat2]]);

/** Brings one stored thing up from the format in which it was written. */
export function migrate<Value>(kind: keyof Steps, value: Value, from = 1): Value {
  let current: unknown = value;
  for (const [format, steps] of migrations) {
    const step = steps[kind] as ((older: unknown) => unknown) | undefined;
    if (format > from && step && current !== undefined) current = step(current);
  }
  return current as Value;
}

/** The latest format that changed a kind's shape. */
export function versionOf(kind: keyof Steps): number {
  return [...migrations].findLast(([, steps]) => steps[kind])?.[0] ?? 1;
}

/** The schema with which to read a record of any format. */
export function migrating<T>(name: string, schema: z.ZodType<T>): z.ZodType<T> {
  const format = z.object({ format: z.number() }).catch({ format: 1 });
  return z.preprocess((stored) => migrate(`record ${name}`, stored, format.parse(stored).format), schema);
}
