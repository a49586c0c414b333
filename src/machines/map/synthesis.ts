// One answer from many results, with no model.
import { type ReportedResult, resultText } from '../../contract/result-leaf.js';
import type { Synthesis } from './mode.js';

type Result = Pick<ReportedResult, 'task_id' | 'result'>;

export const synthesise: Record<Exclude<Synthesis, 'summarize'>, (results: readonly Result[]) => string> = {
  concat: (results) => results.map(({ task_id, result }) => `## ${task_id}\n\n${resultText(result)}`).join('\n\n'),
  merge: (results) =>
    tally(results.flatMap(({ result }) => findingsIn(result)))
      .map(({ text }) => `- ${text}`)
      .join('\n'),
  vote(results) {
    const counted = votesOf(results);
    const most = Math.max(...counted.map(({ count }) => count));
    const winners = counted.filter(({ count }) => count === most).map(({ text }) => text);
    return winners.length > 1 ? `A tie, at ${most} each: ${winners.join('; ')}` : (winners[0] ?? '');
  },
};

/** The most frequent first. */
export function votesOf(results: readonly Result[]): { text: string; count: number }[] {
  return tally(results.map(({ result }) => result)).sort((a, b) => b.count - a.count);
}

/** A list's entries, a text's lines, or the list that an object only wraps. */
function findingsIn(result: unknown): unknown[] {
  if (Array.isArray(result)) return result;
  if (typeof result === 'string')
    return result
      .split('\n')
      .map((line) => line.replace(/^\s*([-*+•]|\d+[.)])\s+/, ''))
      .filter((line) => line.trim());
  const [only, ...others] = typeof result === 'object' && result !== null ? Object.values(result) : [];
  return Array.isArray(only) && others.length === 0 ? only : [result];
}

/** In the order first seen. Case, spacing, a closing stop and the order of keys make no difference. */
function tally(values: readonly unknown[]): { text: string; count: number }[] {
  const counted = new Map<string, { text: string; count: number }>();
  for (const value of values) {
    const text = typeof value === 'string' ? value.trim() : JSON.stringify(value, sortKeys);
    const key = text
      .normalize()
      .toLowerCase()
      .replace(/\s+/g, ' ')
      .replace(/[.!。]$/, '');
    const known = counted.get(key);
    counted.set(key, { text: known?.text ?? text, count: (known?.count ?? 0) + 1 });
  }
  return [...counted.values()];
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
