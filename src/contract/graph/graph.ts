// Nothing here recurses: a chain may be 10,000 tasks long. Dependencies on unknown ids are passed over.

export interface GraphNode {
  id: string;
  dependsOn: readonly string[];
}

/** Ids by the length of the longest chain before them. Tasks in or behind a cycle are in no batch. */
export function batches(tasks: readonly GraphNode[]): string[][] {
  const depths = depthsOf(tasks);
  const result: string[][] = [];
  for (const { id } of tasks) {
    const depth = depths.get(id);
    if (depth === undefined) continue;
    result[depth] ??= [];
    result[depth].push(id);
  }
  return result;
}

/** The longest chain of dependencies, from its first task to its last. */
export function criticalPath(tasks: readonly GraphNode[]): string[] {
  const depths = depthsOf(tasks);
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const deepest = [...depths.values()].reduce((a, b) => Math.max(a, b), 0);
  const path: string[] = [];
  let id = tasks.find((task) => depths.get(task.id) === deepest)?.id;
  while (id !== undefined) {
    path.push(id);
    id = byId.get(id)?.dependsOn.find((dependency) => depths.get(dependency) === deepest - path.length);
  }
  return path.reverse();
}

/** For each id, the tasks that depend on it directly. */
export function dependantsOf<T extends GraphNode>(tasks: readonly T[]): Map<string, T[]> {
  const dependants = new Map(tasks.map(({ id }): [string, T[]] => [id, []]));
  for (const task of tasks) for (const id of new Set(task.dependsOn)) dependants.get(id)?.push(task);
  return dependants;
}

/** Answers at once whether one task waits for another, directly or not. */
export function reachability(tasks: readonly GraphNode[]): (later: string, earlier: string) => boolean {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const rows = new Map<string, { bit: number; before: Uint32Array }>();
  for (const id of depthsOf(tasks).keys()) {
    const before = new Uint32Array((rows.size >>> 5) + 1);
    for (const dependency of byId.get(id)?.dependsOn ?? []) {
      const row = rows.get(dependency);
      if (!row) continue;
      for (let word = 0; word < row.before.length; word++) before[word] = (before[word] ?? 0) | (row.before[word] ?? 0);
      before[row.bit >>> 5] = (before[row.bit >>> 5] ?? 0) | (1 << row.bit);
    }
    rows.set(id, { bit: rows.size, before });
  }
  return (later, earlier) => {
    const bit = rows.get(earlier)?.bit;
    return bit !== undefined && ((rows.get(later)?.before[bit >>> 5] ?? 0) & (1 << bit)) !== 0;
  };
}

/** In an order that puts each task after its dependencies. */
function depthsOf(tasks: readonly GraphNode[]): Map<string, number> {
  const dependants = dependantsOf(tasks);
  const waiting = new Map(tasks.map((task) => [task, new Set(task.dependsOn.filter((id) => dependants.has(id))).size]));
  const depths = new Map(tasks.filter((task) => waiting.get(task) === 0).map(({ id }) => [id, 0]));
  // The map is its own queue, so a task's last dependency to be visited is its deepest.
  for (const [id, depth] of depths) {
    for (const task of dependants.get(id) ?? []) {
      const left = (waiting.get(task) ?? 0) - 1;
      waiting.set(task, left);
      if (left === 0) depths.set(task.id, depth + 1);
    }
  }
  return depths;
}
