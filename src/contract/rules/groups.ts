import { nameSome } from '../../common/caps.js';
import { didYouMean } from '../../common/nearest.js';
import { cycleIn, knots } from '../graph/cycles.js';
import { groupsOf, withGroupDependencies } from '../graph/groups.js';
import type { Task } from '../model.js';
import { pathsOf } from '../paths/boundary.js';
import { type Fault, fault, quote } from '../source/source.js';
import type { Entry } from '../validation/entry.js';

/** A group is merged in one batch, whose evidence comes back in one message. */
const LARGEST_GROUP = 16;
const MOST_CLAUSES = 400;
/** Each may wait in the merge queue, whose state has a limit. */
const MOST_JOINED = 500;
const MOST_SUGGESTIONS = 25;

/** What keeps the tasks that `lands_with` joins from landing as one. */
export function* groupFaults(entries: Entry[]): Generator<Fault> {
  const byId = new Map(entries.map((entry) => [entry.task.id, entry]));
  const tasks = [...byId.values()].map(({ task }) => task);
  const entryOf = ({ id }: Task): Entry => byId.get(id) as Entry;
  yield* referenceFaults(entries, byId);
  const groups = groupsOf(tasks);
  const oversized = [...sizeFaults(groups, entryOf)];
  yield* oversized;
  if (groups.size === 0 || oversized.length > 0) return;
  for (const [id, group] of groups) yield* memberFaults(byId.get(id) as Entry, group);
  // A cycle of plain dependencies has its own fault.
  if (knots(tasks).length > 0) return;
  for (const knot of knots(withGroupDependencies(tasks))) {
    const cycle = cycleIn(knot);
    const first = groups.get(cycle.find((id) => groups.has(id)) ?? '') ?? [];
    yield fault(
      'cycle',
      entryOf(writerIn(first)).at('lands_with'),
      `${idsOf(first)} land together, so each waits for all that the others depend on, and these tasks then wait for each other: ${nameSome([...new Set(cycle)], 12)}`,
      'Join the tasks between them to the group too, or remove a dependency.',
    );
  }
}

function* referenceFaults(entries: Entry[], byId: Map<string, Entry>): Generator<Fault> {
  let suggestions = 0;
  for (const { task, label, at } of entries) {
    for (const [index, id] of (task.landsWith ?? []).entries()) {
      if (id === task.id) yield fault('bad-group', at('lands_with', index), `${label} lands with itself`, 'Remove it.');
      if (byId.has(id)) continue;
      const others = suggestions++ < MOST_SUGGESTIONS ? [...byId.keys()].filter((other) => other !== task.id) : [];
      yield fault(
        'bad-group',
        at('lands_with', index),
        `${label} lands with ${quote(id)}, but no task has that id`,
        `${didYouMean(id, others, 1)} Correct the id, and write several as a list, such as \`[a, b]\`.`.trim(),
      );
    }
  }
}

function* sizeFaults(groups: Map<string, Task[]>, entryOf: (task: Task) => Entry): Generator<Fault> {
  let joined = 0;
  for (const group of new Set(groups.values())) {
    const clauses = group.reduce((sum, { outputs, checks }) => sum + outputs.length + checks.length, 0);
    joined += group.length;
    const problem =
      (group.length > LARGEST_GROUP && `${group.length} tasks land together, and the most is ${LARGEST_GROUP}`) ||
      (clauses > MOST_CLAUSES &&
        `${idsOf(group)} have ${clauses} outputs and checks, and the most for a group is ${MOST_CLAUSES}`) ||
      (joined > MOST_JOINED && `more than ${MOST_JOINED} tasks land with others`);
    if (!problem) continue;
    const advice = 'Join only the tasks that cannot pass their checks alone, and let the others depend on them.';
    yield fault('too-large', entryOf(writerIn(group)).at('lands_with'), problem, advice);
    if (joined > MOST_JOINED) return;
  }
}

function* memberFaults({ task, label, at, isBroken }: Entry, group: Task[]): Generator<Fault> {
  const others = idsOf(group.filter((other) => other !== task));
  if (task.kind === 'mission') {
    const problem = `${label} lands with ${others}, but is a mission, whose leaves would have to pass without them`;
    yield fault('bad-group', at('kind'), problem, 'Remove `kind: mission`, or cut it into tasks and join those.');
  } else if (task.sideEffect) {
    const problem = `${label} lands with ${others}, but is a side effect, which cannot be held back or undone`;
    yield fault('bad-group', at('description'), problem, 'Take it out of the group, and use `depends_on`.');
  } else if (pathsOf(task).length === 0 && !isBroken('outputs') && !isBroken('allowed_paths')) {
    const problem = `${label} lands with ${others}, but changes no file`;
    yield fault('bad-group', at('id'), problem, 'Give it `outputs`, or take it out of the group.');
  }
  for (const [index, id] of task.dependsOn.entries()) {
    if (id === task.id || !group.some((other) => other.id === id)) continue;
    yield fault(
      'bad-group',
      at('depends_on', index),
      `${label} depends on ${quote(id)}, which cannot be accepted first, since they land together`,
      "Remove the dependency: the tasks of a group work side by side, from each other's declared signatures.",
    );
  }
}

function writerIn(group: Task[]): Task {
  return group.find(({ landsWith }) => landsWith?.length) as Task;
}

function idsOf(tasks: Task[]): string {
  return nameSome(tasks.map(({ id }) => quote(id)));
}
