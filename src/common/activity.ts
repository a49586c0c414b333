import { z } from 'zod';

/** What an agent is doing, whichever agent it is. A path is relative to its folder, where it lies inside it. */
export const activitySchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('says'), text: z.string() }),
  z.object({ kind: z.literal('reads'), path: z.string() }),
  z.object({ kind: z.literal('edits'), path: z.string() }),
  z.object({ kind: z.literal('runs'), command: z.string() }),
  z.object({ kind: z.literal('uses'), tool: z.string() }),
]);
export type Activity = z.infer<typeof activitySchema>;

/** A call of an agent that is under way, with the last thing that it did, at the time `at`. */
export const atWorkSchema = z.object({
  run: z.string().optional(),
  plan: z.string().optional(),
  task: z.string().optional(),
  member: z.string(),
  role: z.string(),
  agent: z.string(),
  doing: activitySchema,
  at: z.string(),
});
export type AtWork = z.infer<typeof atWorkSchema>;
