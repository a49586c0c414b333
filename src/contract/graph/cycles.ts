import { dependantsOf, type GraphNode } from './graph.js';

/** Each group of two or more tasks that all wait for each other, in the tasks' own order. Ids must be unique. */
export function knots<T extends GraphNode>(tasks: readonly T[]): T[][] {
  // Kosaraju: against the edges, in reverse order of finishing, a search stays inside one group.
  const dependants = dependantsOf(tasks);
  const groupOf = new Map<T, T[]>();
  for (const start of finishingOrder(tasks).reverse()) {
    const group: T[] = [];
    const queue = [start];
    for (const task of queue) {
      if (groupOf.has(task)) continue;
      groupOf.set(task, group);
      for (const dependant of dependants.get(task.id) ?? []) queue.push(dependant);
    }
  }
  for (const task of tasks) groupOf.get(task)?.push(task);
  return [...new Set(tasks.map((task) => groupOf.get(task) ?? []))].filter((group) => group.length > 1);
}

/** The shortest way from a knot's first task back to itself, such as `a, b, a`: each id depends on the next. */
export function cycleIn(knot: readonly GraphNode[]): string[] {
  const byId = new Map(knot.map((task) => [task.id, task]));
  const start = knot[0]?.id ?? '';
  const cameFrom = new Map<string, string>();
  const queue = [start];
  for (const id of queue) {
    for (const next of byId.get(id)?.dependsOn ?? []) {
      if (next === id || !byId.has(next) || cameFrom.has(next)) continue;
      cameFrom.set(next, id);
      queue.push(next);
    }
  }
  const path = [start];
  for (let id = cameFrom.get(start); id !== undefined && id !== start; id = cameFrom.get(id)) path.push(id);
  return [...path, start].reverse();
}

/** New dependencies for the tasks that need them, such that each cycle becomes a chain in the tasks' own order. */
export function serialChains(tasks: readonly GraphNode[]): Map<string, string[]> {
  const repaired = new Map<string, string[]>();
  const selfLoops = tasks.filter(({ id, dependsOn }) => dependsOn.includes(id)).map((task) => [task]);
  for (const knot of [...selfLoops, ...knots(tasks)]) {
    const inside = new Set(knot.map(({ id }) => id));
    knot.forEach(({ id, dependsOn }, index) => {
      const previous = knot[index - 1];
      repaired.set(id, [...dependsOn.filter((other) => !inside.has(other)), ...(previous ? [previous.id] : [])]);
    });
  }
  return repaired;
}

function finishingOrder<T extends GraphNode>(tasks: readonly T[]): T[] {
  const unvisited = new Map(tasks.map((task) => [task.id, task]));
  const order: T[] = [];
  for (const start of tasks) {
    const stack = unvisited.delete(start.id) ? [{ task: start, next: 0 }] : [];
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const id = top.task.dependsOn[top.next++];
      const task = id === undefined ? undefined : unvisited.get(id);
      if (task && unvisited.delete(task.id)) stack.push({ task, next: 0 });
      if (id !== undefined) continue;
      order.push(top.task);
      stack.pop();
    }
  }
  return order;
}
