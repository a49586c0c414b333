import { z } from 'zod';
import { type MapOutcome, mapOutcome } from './map-report.js';
import type { RunView } from './run-view.js';

const accountSchema = z.object({ answer: z.string() });

/** What a map or a delegated request adds to its run's report. */
export function answerOf({ mode, tasks }: RunView): Partial<MapOutcome> {
  if (!mode) return {};
  if (mode.name === 'map') return mapOutcome(mode, tasks);
  const [task] = tasks;
  const account = task?.state === 'accepted' ? task.evidence.find((item) => item.kind === 'result') : undefined;
  return { answer: accountSchema.safeParse(account?.value).data?.answer ?? '' };
}
