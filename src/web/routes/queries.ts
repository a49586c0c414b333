// What several routes take in their queries.
import { z } from 'zod';

export const count = z.coerce.number().int().min(1);
export const place = z.coerce.number().int().min(0);

export const runQuery = z.object({ run: z.string() });
export const taskQuery = runQuery.extend({ id: z.string(), mission: z.string().optional() });
export const attemptQuery = taskQuery.extend({ attempt: count.optional() });
