import { existsSync } from 'node:fs';
import { join, parse } from 'node:path';
import { groupsOf } from '../graph/groups.js';
import type { Task } from '../model.js';
import { boundaryOf, isInside, matchesAny, overlaps } from '../paths/boundary.js';
import { baseOf } from '../paths/glob.js';
import { pathKey } from '../paths/normalise.js';
import { type Fault, fault, quote } from '../source/source.js';
import type { Entry } from '../validation/entry.js';
import type { WaitsFor } from './boundaries.js';

/** With no `root`, nothing is said about whether a file exists. */
export function* inputWarnings(entries: Entry[], waitsFor: WaitsFor, root: string | undefined): Generator<Fault> {
  const tasks = entries.map(({ task }) => task);
  const writers = new Map(
    tasks.flatMap((task) => task.outputs.map(({ file }): [string, Task] => [pathKey(file), task])),
  );
  const groups = groupsOf(tasks);
  for (const { task, label, at } of entries) {
    for (const [index, { file }] of task.inputs.entries()) {
      const writer = writers.get(pathKey(file));
      const path = at('inputs', index, 'file');
      if (writer && writer !== task && groups.get(task.id)?.includes(writer)) continue;
      if (writer && writer !== task && !waitsFor(task.id, writer.id) && !waitsFor(writer.id, task.id)) {
        const problem = `${label} reads ${quote(file)}, which task ${quote(writer.id)} writes, but does not depend on it`;
        yield fault('input-not-dependency', path, problem, `Add ${quote(writer.id)} to \`depends_on\`.`);
      } else if (root !== undefined && !(writer && waitsFor(task.id, writer.id)) && !exists(root, file)) {
        if (tasks.some((other) => waitsFor(task.id, other.id) && mayWrite(other, file))) continue;
        const problem = `the input ${quote(file)} of ${label} does not exist, and no dependency writes it`;
        yield fault('missing-input', path, problem, 'Correct the path, or depend on the task that makes it.');
      }
    }
  }
}

export function* unusedDependencies(entries: Entry[]): Generator<Fault> {
  const byId = new Map(entries.map(({ task }) => [task.id, task]));
  // What a side effect or a function needs cannot be told from the contract.
  for (const { task, label, at } of entries.filter(
    ({ task, run }) => !task.sideEffect && !run && task.dependsOn.length > 0,
  )) {
    const uses = usageTest(task);
    for (const [index, id] of task.dependsOn.entries()) {
      const dependency = byId.get(id);
      if (!dependency || dependency === task || dependency.outputs.length === 0 || uses(dependency)) continue;
      yield fault(
        'unused-dependency',
        at('depends_on', index),
        `${label} depends on ${quote(id)}, but seems to use nothing from it`,
        'List the file that it needs under `inputs`, or remove the dependency so that it starts sooner.',
      );
    }
  }
}

function exists(root: string, input: string): boolean {
  return existsSync(join(root, /[*?{]/.test(input) ? baseOf(input) : input));
}

function mayWrite(task: Task, input: string): boolean {
  return isInside(boundaryOf(task), input) || task.outputs.some(({ file }) => matchesAny([input], file));
}

function usageTest(task: Task): (dependency: Task) => boolean {
  const signatures = task.outputs.flatMap(({ exports }) => exports.map(({ signature }) => signature));
  const commands = [task.worker, ...task.checks].map((step) => ('command' in step ? step.command : ''));
  const text = [
    task.description,
    ...task.acceptanceCriteria,
    ...task.testRequirements,
    ...signatures,
    ...commands,
  ].join(' ');
  const words = new Set(wordsOf(text));
  const isMentioned = (name: string): boolean => wordsOf(name).every((word) => words.has(word));
  const inputs = new Set(task.inputs.map(({ file }) => pathKey(file)));
  return (dependency) =>
    dependency.outputs.some(({ file }) => inputs.has(pathKey(file))) ||
    isMentioned(dependency.id) ||
    dependency.outputs.some(
      ({ file, exports }) => isMentioned(parse(file).name) || exports.some(({ name }) => isMentioned(name)),
    ) ||
    task.inputs.some(({ file }) => mayWrite(dependency, file)) ||
    overlaps(boundaryOf(task), boundaryOf(dependency));
}

/** Chinese has no spaces, so each of its characters counts as a word. */
function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{N}])+/gu) ?? [];
}
