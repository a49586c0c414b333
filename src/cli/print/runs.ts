import { clip } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';
import type { ListedRun } from '../../team/run-list.js';
import { table } from './table.js';

const LONGEST_TITLE = 80;

export function describeRuns(runs: readonly ListedRun[], indent = ''): string {
  const rowOf = ({ run, status, accepted, tasks, title }: ListedRun): string[] => [
    run,
    status,
    tasks > 0 ? `${accepted} of ${tasks} accepted` : '',
    clip(printableLine(title), LONGEST_TITLE),
  ];
  return table(runs.map(rowOf), indent);
}
