import type { Task } from '../model.js';
import { matchesAny } from '../paths/boundary.js';
import { findConflicts } from '../paths/conflicts.js';
import { type Fault, fault, quote } from '../source/source.js';
import type { Entry } from '../validation/entry.js';

export type WaitsFor = (later: string, earlier: string) => boolean;

/** Tasks that a dependency already puts in order lose nothing by an overlap. */
export function* overlapWarnings(entries: Entry[], waitsFor: WaitsFor, most: number): Generator<Fault> {
  const entryOf = new Map(entries.map((entry) => [entry.task, entry]));
  const isUnordered = (a: Task, b: Task): boolean => !waitsFor(a.id, b.id) && !waitsFor(b.id, a.id);
  for (const { first, second, path } of findConflicts([...entryOf.keys()], most, isUnordered).conflicts) {
    const { label, at } = entryOf.get(second) as Entry;
    yield fault(
      'overlapping-boundaries',
      at(second.allowedPaths.length > 0 ? 'allowed_paths' : 'outputs'),
      `the boundaries of task ${quote(first.id)} and ${label} overlap at ${quote(path)}, so they will be serialized`,
      'Narrow `allowed_paths` to let them run at once.',
    );
  }
}

export function* unwritableOutputs(entries: Entry[], protectedPaths: string[]): Generator<Fault> {
  for (const { task, label, at } of entries) {
    for (const [index, { file }] of task.outputs.entries()) {
      if (file.startsWith('.task-manifest/')) {
        const problem = `the output ${quote(file)} of ${label} is in .task-manifest/, which stays out of every result`;
        yield fault('unwritable-output', at('outputs', index, 'file'), problem, 'Name a file outside it.');
      }
      const why = matchesAny(protectedPaths, file) ? 'protected' : matchesAny(task.forbiddenPaths, file) && 'forbidden';
      if (!why) continue;
      const problem = `the output ${quote(file)} of ${label} is ${why}, so a change to it will not be accepted`;
      yield fault(
        'unwritable-output',
        at('outputs', index, 'file'),
        problem,
        `Name another file, or narrow \`${why}_paths\`.`,
      );
    }
  }
}
