import { z } from 'zod';

export const syntheses = ['concat', 'merge', 'vote', 'summarize'] as const;
export type Synthesis = (typeof syntheses)[number];

export const IMAGES_AT_ONCE = 3;

const conditionSchema = z.object({ name: z.string(), met: z.boolean(), why: z.string() });
export type Condition = z.infer<typeof conditionSchema>;

/** What makes a run a map. Its tasks are the items in input order, and then the summary if an agent writes one. */
export const mapModeSchema = z.object({
  name: z.literal('map'),
  /** Its start, where it is long. */
  instruction: z.string().optional(),
  synthesis: z.enum(syntheses),
  items: z.number(),
  conditions: z.array(conditionSchema),
  atOnce: z.number(),
  /** For all of the items together. */
  limitMs: z.number(),
});
export type MapMode = z.infer<typeof mapModeSchema>;

/** What a person asked of a map, beside its instruction and items. */
export const mapWishesSchema = z.object({
  synthesis: z.enum(syntheses).optional(),
  parallel: z.boolean(),
  itemTimeoutMs: z.number(),
  waveTimeoutMs: z.number(),
  /** What text items read, and with `repository` files too. */
  commit: z.string().optional(),
  repository: z.boolean().optional(),
  yes: z.boolean().optional(),
});
export type MapWishes = z.infer<typeof mapWishesSchema>;
