import { z } from 'zod';
import { nameSome } from '../common/caps.js';
import { type ReportedResult, resultIn, resultText } from '../contract/result-leaf.js';
import { type Contradiction, contradictions } from '../machines/contradictions.js';
import type { MapMode } from '../machines/map/mode.js';
import { synthesise, votesOf } from '../machines/map/synthesis.js';
import type { RunView, TaskView } from './run-view.js';

export type MapResult = Omit<ReportedResult, 'status' | 'summary' | 'remaining'>;

/** What a map adds to its run's report. */
export interface MapOutcome {
  /** From the results so far. Empty until there are any, or until an agent has summarised them. */
  answer: string;
  /** In input order. */
  results: MapResult[];
  failed: { task_id: string; reason: string }[];
  contradictions: Contradiction[];
  map: MapMode;
}

export function mapOutcome(map: MapMode, tasks: readonly TaskView[]): MapOutcome {
  const results = tasks.slice(0, map.items).flatMap(resultOf);
  const [summary] = tasks.slice(map.items).flatMap(resultOf);
  const summarised = summary ? resultText(summary.result) : '';
  return {
    answer: map.synthesis === 'summarize' ? summarised : synthesise[map.synthesis](results),
    results,
    failed: tasks
      .filter(({ state }) => state === 'failed' || state === 'cancelled')
      .map(({ id, reason = '' }) => ({ task_id: id, reason })),
    contradictions: contradictions(
      results.flatMap(({ task_id, assumptions }) => assumptions.map((text) => ({ by: task_id, text }))),
    ),
    map,
  };
}

/** What a person must know beside a map's answer. The texts are raw. */
export function remarksOn({ map, results, failed, contradictions }: MapOutcome): { title: string; lines: string[] }[] {
  return [
    {
      title: 'Votes',
      lines: map.synthesis === 'vote' ? votesOf(results).map(({ text, count }) => `${count} for ${text}`) : [],
    },
    {
      title: 'Assumptions that contradict each other',
      lines: contradictions.map(({ sides }) =>
        sides.map(({ text, by }) => `"${text}" (${nameSome(by)})`).join(' against '),
      ),
    },
    {
      title: 'Warnings',
      lines: results.flatMap(({ task_id, warnings }) => warnings.map((warning) => `${task_id}: ${warning}`)),
    },
    { title: 'Failed', lines: failed.map(({ task_id, reason }) => `${task_id}: ${reason}`) },
  ].filter(({ lines }) => lines.length > 0);
}

function resultOf({ state, evidence }: TaskView): MapResult[] {
  const found = state === 'accepted' ? resultIn(evidence) : undefined;
  if (!found) return [];
  const { task_id, task_desc, result, confidence, assumptions, warnings, remaining } = found;
  const unfinished = remaining.map((part) => `Not covered: ${part}`);
  return [{ task_id, task_desc, result, confidence, assumptions, warnings: [...warnings, ...unfinished] }];
}

const accountSchema = z.object({ answer: z.string() });

/** What a map or a delegated request adds to its run's report. */
export function answerOf({ mode, tasks }: RunView): Partial<MapOutcome> {
  if (!mode) return {};
  if (mode.name === 'map') return mapOutcome(mode, tasks);
  const [task] = tasks;
  const account = task?.state === 'accepted' ? task.evidence.find((item) => item.kind === 'result') : undefined;
  return { answer: accountSchema.safeParse(account?.value).data?.answer ?? '' };
}
