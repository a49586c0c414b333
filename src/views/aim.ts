import type { RunView } from './run-view.js';

/** What a person asked of a run, in their words. Empty for a contract that no sentence has amended. */
export function aimOf({ mode, goal, asked, tasks }: RunView): string {
  if (mode?.name === 'delegate') return tasks[0]?.description ?? '';
  return mode?.instruction ?? (goal?.isFeedback ? asked : goal?.text) ?? '';
}
