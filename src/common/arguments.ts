import type { z } from 'zod';
import { faultsOf, TroupeError } from './errors.js';

/** Checks what a caller of the library passed. */
export function parseArgument<T>(what: string, schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new TroupeError('bad-argument', `${what}: ${faultsOf(parsed.error)}.`);
}
