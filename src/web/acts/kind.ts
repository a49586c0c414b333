import { z } from 'zod';
import { limits } from '../../common/limits.js';
import type { Team } from '../../team/team.js';

/** Text that a person typed. */
export const words = z.string().trim().min(1);

/** Called before anything is done. It throws unless the person has read this warning and pressed again. */
export type Confirm = (warning: string) => void;

/** One thing that a person can do from the page. */
export interface ActKind<Fields = unknown, Result = unknown> {
  fields: z.ZodType;
  /** The largest request that may carry it. */
  maxBytes: number;
  /**
   * Resolves once the team has taken it in, with what the page is to be told. `id` is the same each time that the
   * page sends this act: give it to whatever keeps a key for good, and the act happens once over a restart too.
   */
  perform(team: Team, fields: Fields, id: string | undefined, confirm: Confirm): Promise<Result>;
}

export function actKind<Shape extends z.ZodRawShape, Result>(
  shape: Shape,
  perform: ActKind<z.output<z.ZodObject<Shape>>, Result>['perform'],
  { maxBytes = limits.messageBytes }: { maxBytes?: number } = {},
): ActKind<z.output<z.ZodObject<Shape>>, Result> {
  return { fields: z.strictObject(shape), maxBytes, perform };
}
