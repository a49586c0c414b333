import { z } from 'zod';

/** A reason to doubt what a change's checks prove. A refactor may rightly earn one, so it refuses nothing. */
export const cautionSchema = z.object({
  kind: z.enum(['passes-without-change', 'old-tests-fail']),
  message: z.string(),
  /** The reviewer's, if there was one and it gave any. */
  answer: z.string().optional(),
});
export type Caution = z.infer<typeof cautionSchema>;
