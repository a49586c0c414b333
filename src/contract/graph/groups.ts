// Tasks that `lands_with` joins. Joining is symmetric and transitive.
import type { GraphNode } from './graph.js';

export interface Joinable extends GraphNode {
  landsWith?: readonly string[];
}

/** For each task that is joined to another, its whole group in the tasks' own order. Unknown ids are passed over. */
export function groupsOf<T extends Joinable>(tasks: readonly T[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  if (!tasks.some(({ landsWith }) => landsWith?.length)) return groups;
  const links = new Map(tasks.map(({ id }): [string, string[]] => [id, []]));
  for (const { id, landsWith = [] } of tasks)
    for (const other of landsWith.filter((each) => each !== id && links.has(each))) {
      links.get(id)?.push(other);
      links.get(other)?.push(id);
    }
  for (const [start, linked] of links) {
    if (linked.length === 0 || groups.has(start)) continue;
    const group: T[] = [];
    const found = new Set([start]);
    for (const id of found) {
      groups.set(id, group);
      for (const other of links.get(id) ?? []) found.add(other);
    }
  }
  for (const task of tasks) groups.get(task.id)?.push(task);
  return groups;
}

/** The tasks with what each really waits for: a group starts as one, once all that its members depend on is accepted. */
export function withGroupDependencies<T extends Joinable>(tasks: readonly T[]): readonly T[] {
  const groups = groupsOf(tasks);
  if (groups.size === 0) return tasks;
  const outside = (group: T[]): string[] =>
    [...new Set(group.flatMap(({ dependsOn }) => dependsOn))].filter((id) => groups.get(id) !== group);
  const awaited = new Map([...new Set(groups.values())].map((group) => [group, outside(group)]));
  return tasks.map((task) => {
    const dependsOn = awaited.get(groups.get(task.id) ?? []);
    return dependsOn ? { ...task, dependsOn } : task;
  });
}
