// A held folder has a git repository of its own, so only this record tells whose it is.

import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { jsonOf } from '../common/json.js';
import { replaceFile, textAt } from './files.js';

const heldForSchema = z.object({ root: z.string(), team: z.string(), run: z.string(), task: z.string() });
export type HeldFor = z.infer<typeof heldForSchema>;

export function markHeldFor(folder: string, whose: HeldFor): void {
  replaceFile(recordOf(folder), JSON.stringify(whose));
}

/** Undefined for any folder but one that `takeover` gave out. */
export function heldFor(folder: string): HeldFor | undefined {
  if (basename(folder) !== 'work') return undefined;
  return heldForSchema.safeParse(jsonOf(textAt(recordOf(folder)) ?? '')).data;
}

function recordOf(folder: string): string {
  return join(dirname(folder), 'held-for.json');
}
