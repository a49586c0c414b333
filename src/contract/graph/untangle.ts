import type { Output, Task } from '../model.js';
import { pathKey } from '../paths/normalise.js';
import { knots, serialChains } from './cycles.js';
import { groupsOf } from './groups.js';

const RISKS = ['low', 'medium', 'high', 'critical'] as const;

/** Makes each cycle a serial chain, and merges tasks that deliver the same file. `notes` say what was done. */
export function untangle(written: readonly Task[]): { tasks: Task[]; notes: string[] } {
  const chains = serialChains(written);
  const notes = chains.size > 0 ? [`A cycle was made a serial chain: ${[...chains.keys()].join(', ')}.`] : [];
  let tasks = written.map((task) => ({ ...task, dependsOn: chains.get(task.id) ?? task.dependsOn }));
  // A task that stood between two merged ones is now in a cycle with them, and joins them.
  for (let group = sharers(tasks); group; group = sharers(tasks) ?? knots(tasks)[0]) {
    if (group.some(({ sideEffect }) => sideEffect)) break;
    notes.push(`These tasks shared files, and were merged into the first: ${group.map(({ id }) => id).join(', ')}.`);
    tasks = withMerged(tasks, group);
  }
  const groups = groupsOf(tasks);
  const sideBySide = tasks.map((task) => {
    const dependsOn = task.dependsOn.filter((id) => !groups.get(task.id)?.some((other) => other.id === id));
    if (dependsOn.length < task.dependsOn.length) notes.push(`${task.id} does not wait for those that it lands with.`);
    return { ...task, dependsOn };
  });
  return { tasks: sideBySide, notes };
}

function sharers(tasks: readonly Task[]): Task[] | undefined {
  const writers = new Map<string, Task>();
  for (const task of tasks) {
    for (const { file } of task.outputs) {
      const first = writers.get(pathKey(file)) ?? task;
      if (first !== task) return [first, task];
      writers.set(pathKey(file), task);
    }
  }
  return undefined;
}

function withMerged(tasks: readonly Task[], group: Task[]): Task[] {
  const whole = group.reduce(merged);
  const ids = new Set(group.map(({ id }) => id));
  const renamed = (others: readonly string[], own: string): string[] =>
    distinct(others.map((id) => (ids.has(id) ? whole.id : id))).filter((id) => id !== own);
  return tasks
    .flatMap((task) => (task.id === whole.id ? whole : ids.has(task.id) ? [] : task))
    .map((task) => ({
      ...task,
      dependsOn: renamed(task.dependsOn, task.id),
      ...(task.landsWith && { landsWith: renamed(task.landsWith, task.id) }),
    }));
}

function merged(a: Task, b: Task): Task {
  const commands = [a, b].flatMap(({ worker }) => (worker.type === 'command' ? worker.command : []));
  const isCommand = commands.length === 2;
  return {
    ...a,
    description: [a.description, b.description, ...(isCommand ? [] : commands.map((each) => `Run: ${each}`))].join(
      '\n',
    ),
    worker: isCommand
      ? { type: 'command', command: commands.map((each) => `(${each}\n)`).join(' && ') }
      : { type: 'agent' },
    dependsOn: [...a.dependsOn, ...b.dependsOn],
    ...((a.landsWith || b.landsWith) && { landsWith: [...(a.landsWith ?? []), ...(b.landsWith ?? [])] }),
    inputs: distinct([...a.inputs, ...b.inputs]),
    outputs: mergedOutputs([...a.outputs, ...b.outputs]),
    checks: distinct([...a.checks, ...b.checks]),
    allowedPaths: distinct([...a.allowedPaths, ...b.allowedPaths]),
    forbiddenPaths: a.forbiddenPaths.filter((path) => b.forbiddenPaths.includes(path)),
    acceptanceCriteria: [...a.acceptanceCriteria, ...b.acceptanceCriteria],
    testRequirements: [...a.testRequirements, ...b.testRequirements],
    risk: RISKS.findLast((risk) => risk === a.risk || risk === b.risk) ?? a.risk,
    timeoutMs: a.timeoutMs + b.timeoutMs,
    allowEmpty: a.allowEmpty && b.allowEmpty,
  };
}

function mergedOutputs(outputs: Output[]): Output[] {
  const byFile = new Map<string, Output>();
  for (const output of outputs) {
    const known = byFile.get(pathKey(output.file));
    const added = output.exports.filter(({ name }) => !known?.exports.some((other) => other.name === name));
    byFile.set(pathKey(output.file), { ...output, ...known, exports: [...(known?.exports ?? []), ...added] });
  }
  return [...byFile.values()];
}

function distinct<T>(items: T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}
