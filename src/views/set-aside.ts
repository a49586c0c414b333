import { z } from 'zod';

export const setAsideSchema = z.object({
  to: z.string(),
  reason: z.string(),
  seq: z.number().optional(),
  excerpt: z.string().optional(),
});

/** Mail that nobody could handle. The whole of it is in the mail log, at `seq`. */
export type SetAside = z.infer<typeof setAsideSchema> & { at: string };
