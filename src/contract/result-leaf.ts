// The tasks that `map` and `delegate` make. No written contract can hold one.
import { z } from 'zod';

/** A leaf that is sent for a result, which is its evidence. */
export const resultLeafSchema = z.object({
  /** The files in `prompts/` that make up its prompt, and what fills them in. */
  prompts: z.array(z.string()),
  values: z.record(z.string(), z.string()),
  /** Set where it only reads. Nothing that it changes is recorded. */
  reads: z
    .object({
      /** The commit in its folder. With none, the folder holds only the item. */
      commit: z.string().optional(),
      /** The user's file or folder, from the team's root, and the name of its copy. */
      item: z.object({ path: z.string(), name: z.string() }).optional(),
      isImage: z.boolean().optional(),
    })
    .optional(),
  /** Earlier result leaves, whose results it gets as files. */
  results: z.array(z.object({ plan: z.string(), index: z.number() })).default([]),
  /** It waits for its dependencies to end, well or badly, and gets the results that there are. */
  gathers: z.boolean().optional(),
});
export type ResultLeaf = z.infer<typeof resultLeafSchema>;

export const reportedResultSchema = z.object({
  task_id: z.string(),
  task_desc: z.string(),
  result: z.unknown(),
  /** Null where the agent gave none. */
  confidence: z.number().nullable(),
  assumptions: z.array(z.string()),
  warnings: z.array(z.string()),
  status: z.enum(['DONE', 'PARTIAL', 'BLOCKED']),
  summary: z.string(),
  remaining: z.array(z.string()),
});
export type ReportedResult = z.infer<typeof reportedResultSchema>;

/** A request whose owner coordinates, in rounds of result leaves. */
export const delegationSchema = z.object({
  /** The user said "only this one". */
  only: z.boolean(),
  /** The user's own command that shows the bug. */
  reproduction: z.string().optional(),
});
export type Delegation = z.infer<typeof delegationSchema>;

export function resultIn(evidence: readonly { kind: string; value?: unknown }[]): ReportedResult | undefined {
  return reportedResultSchema.safeParse(evidence.find(({ kind }) => kind === 'result')?.value).data;
}

export function resultText(result: unknown): string {
  return typeof result === 'string' ? result.trim() : JSON.stringify(result ?? null, null, 2);
}
