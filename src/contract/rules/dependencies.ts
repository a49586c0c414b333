import { didYouMean } from '../../common/nearest.js';
import { cycleIn, knots } from '../graph/cycles.js';
import { type Fault, fault, quote } from '../source/source.js';
import type { Entry } from '../validation/entry.js';

/** A suggestion compares against every id. */
const MOST_SUGGESTIONS = 25;
const LONGEST_CYCLE_SHOWN = 40;

export function* dependencyFaults(entries: Entry[]): Generator<Fault> {
  const byId = new Map<string, Entry>();
  for (const entry of entries.filter(({ task }) => task.id !== '')) {
    if (!byId.has(entry.task.id)) byId.set(entry.task.id, entry);
    else
      yield fault(
        'duplicate-id',
        entry.at('id'),
        `two tasks have the id ${quote(entry.task.id)}`,
        'Give this one an id of its own.',
      );
  }
  yield* referenceFaults(entries, byId);
  for (const knot of knots([...byId.values()].map(({ task }) => task))) {
    const cycle = cycleIn(knot);
    const entry = byId.get(cycle[0] ?? '') as Entry;
    yield fault(
      'cycle',
      entry.at('depends_on', entry.task.dependsOn.indexOf(cycle[1] ?? '')),
      `these tasks wait for each other: ${shortened(cycle).join(' -> ')}`,
      'Remove one of the dependencies, or run `troupe check --repair` to make them a serial chain.',
    );
  }
}

function* referenceFaults(entries: Entry[], byId: Map<string, Entry>): Generator<Fault> {
  let suggestions = 0;
  for (const { task, label, at } of entries) {
    for (const [index, id] of task.dependsOn.entries()) {
      if (id === task.id) {
        yield fault(
          'self-dependency',
          at('depends_on', index),
          `${label} depends on itself`,
          'Remove that dependency.',
        );
      } else if (!byId.has(id)) {
        const others = suggestions++ < MOST_SUGGESTIONS ? [...byId.keys()].filter((other) => other !== task.id) : [];
        const advice = id.split(/[,，\s]+/).every((part) => byId.has(part))
          ? 'Write several ids as a list, such as `[a, b]`.'
          : `${didYouMean(id, others, 1)} Correct the id, then run \`troupe check\`.`.trim();
        const problem = `${label} depends on ${quote(id)}, but no task has that id`;
        yield fault('unknown-dependency', at('depends_on', index), problem, advice);
      }
    }
  }
}

function shortened(cycle: string[]): string[] {
  if (cycle.length <= LONGEST_CYCLE_SHOWN) return cycle;
  const half = LONGEST_CYCLE_SHOWN / 2;
  return [...cycle.slice(0, half), `(${cycle.length - LONGEST_CYCLE_SHOWN} more)`, ...cycle.slice(-half)];
}
