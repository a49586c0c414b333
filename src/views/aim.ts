import { withStops } from '../common/sentences.js';
import type { RunView } from './run-view.js';

/** What a person first asked of a run, in their words. Empty for a contract. */
export function aimOf({ mode, goal, asked, tasks }: RunView): string {
  if (mode?.name === 'delegate') return tasks[0]?.description ?? '';
  return mode?.instruction ?? (goal?.amends ? asked : goal?.text) ?? '';
}

/** For a heading of one line. */
export function titleOf(view: RunView): string {
  return withStops(aimOf(view)) || view.project;
}
