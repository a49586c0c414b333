import { z } from 'zod';
import { faultsOf } from '../bus/envelope.js';
import { TroupeError } from '../common/errors.js';

/** Checks what a caller of the library passed. */
export function parseArgument<T>(what: string, schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new TroupeError('bad-argument', `${what}: ${faultsOf(parsed.error)}.`);
}

const amount = z.number().positive().optional();
const limitsSchema = z.object({
  concurrency: z.number().int().min(1).optional(),
  budget: z
    .strictObject({ tokens: amount, usd: amount }, 'expected { tokens: 500_000 }, { usd: 5 } or both')
    .optional(),
  itemTimeoutMs: amount,
  waveTimeoutMs: amount,
});

/** A limit that is misread lets a run spend without end, or never start. */
export function checkLimits(options: object): void {
  parseArgument('The options', limitsSchema, options);
}
