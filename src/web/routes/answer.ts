import { resultText } from '../../contract/result-leaf.js';
import { answerOf, type MapOutcome, mapOutcome, remarksOn } from '../../views/map-report.js';
import type { RunView } from '../../views/run-view.js';

export interface RunAnswer extends Partial<Pick<MapOutcome, 'answer' | 'contradictions'>> {
  remarks?: ReturnType<typeof remarksOn>;
  /** A map's results so far. */
  items?: {
    id: string;
    text: string;
    confidence: MapOutcome['results'][number]['confidence'];
    assumptions: string[];
  }[];
}

export function answerIn(view: RunView): RunAnswer {
  if (view.mode?.name !== 'map') return answerOf(view);
  const outcome = mapOutcome(view.mode, view.tasks);
  const items = outcome.results.map(({ task_id: id, result, confidence, assumptions }) => ({
    id,
    text: resultText(result),
    confidence,
    assumptions,
  }));
  return { answer: outcome.answer, contradictions: outcome.contradictions, remarks: remarksOn(outcome), items };
}
