import { clip } from '../../common/caps.js';
import { printableLine } from '../../common/printable.js';
import { withStops } from '../../common/sentences.js';
import type { ListedRun } from '../../team/run-list.js';
import { forgeInShort } from '../../views/forge.js';
import { table } from './table.js';

const LONGEST_TITLE = 80;

export function describeRuns(runs: readonly ListedRun[], indent = ''): string {
  const rowOf = ({ run, status, accepted, tasks, title, ...standing }: ListedRun): string[] => [
    run,
    status,
    tasks > 0 ? `${accepted} of ${tasks} accepted` : '',
    [forgeInShort(standing), clip(printableLine(withStops(title)), LONGEST_TITLE)].filter(Boolean).join(': '),
  ];
  return table(runs.map(rowOf), indent);
}
