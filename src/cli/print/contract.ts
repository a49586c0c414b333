import { renderDiagnostic } from '../../contract/diagnostic.js';
import type { Reading } from '../../contract/reading.js';
import type { CheckReport } from '../../contract/report.js';

const MOST_SHOWN = 20;

/** What `check` and `plan` say of a sound contract. */
export function describeContract(
  { warnings }: Reading,
  { tasks, batches, criticalPath, imported }: CheckReport,
): string {
  const some = (items: string[], separator: string): string =>
    items.slice(0, MOST_SHOWN).join(separator) +
    (items.length > MOST_SHOWN ? `${separator}and ${items.length - MOST_SHOWN} more` : '');
  const owners = new Set(tasks.map(({ owner }) => owner));
  return [
    ...warnings.map((warning) => `${renderDiagnostic(warning, 'warning')}\n`),
    ...(imported ? [imported.summary] : []),
    `The contract is sound. Tasks: ${tasks.length}. Owners: ${some([...owners], ', ')}.`,
    some(
      batches.map((batch, index) => `Batch ${index + 1}: ${some(batch, ', ')}`),
      '\n',
    ),
    `Critical path: ${some(criticalPath, ' -> ')}`,
  ].join('\n');
}
