import { z } from 'zod';
import { token } from '../../bus/subjects.js';
import type { Session } from '../../session/session.js';
import { isMap, type MapReport, type RunReport } from '../../views/run-report.js';

/** One mark for each task, so that the largest map fits a record. */
const seenSchema = z.object({ marks: z.string() });

/** Adds to a map's report which results have come since the last call. */
export async function withNews({ bus }: Session, report: RunReport): Promise<RunReport | MapReport> {
  if (!isMap(report)) return report;
  const items = report.tasks.slice(0, report.map.items);
  const marks = items.map(({ state }) => (state === 'accepted' ? 'a' : '.')).join('');
  let before = '';
  await bus.archive.update(`seen.${token(report.run)}`, seenSchema, (seen) => {
    before = seen?.marks ?? '';
    return { marks };
  });
  return {
    ...report,
    new: items.filter((_, index) => marks[index] === 'a' && before[index] !== 'a').map(({ id }) => id),
  };
}
