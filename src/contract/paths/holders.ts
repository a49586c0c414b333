// Whose a path is, once boundaries have moved.

import type { MemberSettings } from '../model.js';
import { matchesAny } from './boundary.js';
import { baseOf } from './glob.js';

/** What agreements have done to a member's paths. It outlasts whatever the settings say of them. */
export interface Moves {
  gained?: string[];
  ceded?: string[];
}

export function afterMoves(paths: readonly string[], { gained = [], ceded = [] }: Moves = {}): string[] {
  return [...new Set([...paths.filter((path) => !ceded.includes(path)), ...gained])];
}

/** Of the members whose paths hold it, the one whose glob is the closest. So a file can move out of a folder's owner. */
export function holderOf(members: readonly MemberSettings[], path: string): string | undefined {
  const holds = members.flatMap(({ name, paths }) =>
    paths
      .filter((glob) => matchesAny([glob], path))
      .map((glob) => ({ name, closeness: glob === path ? Number.MAX_SAFE_INTEGER : baseOf(glob).length })),
  );
  return holds.sort((a, b) => b.closeness - a.closeness)[0]?.name;
}
