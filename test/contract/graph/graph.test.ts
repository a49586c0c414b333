import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cycleIn, knots, serialChains } from '../../../src/contract/graph/cycles.js';
import { batches, criticalPath, reachability } from '../../../src/contract/graph/graph.js';
import { seeded } from '../support.js';

const graphs = fc
  .array(fc.array(fc.nat(99), { maxLength: 3 }), { minLength: 1, maxLength: 40, size: 'max' })
  .map((lists) => lists.map((list, i) => ({ id: `${i}`, dependsOn: list.map((n) => `${n % lists.length}`) })));
const acyclic = graphs.map((tasks) =>
  tasks.map(({ id, dependsOn }) => ({ id, dependsOn: dependsOn.filter((other) => +other > +id) })),
);
const runs = { ...seeded, numRuns: 60 };

function upstream(tasks, id) {
  const found = new Set(tasks[id].dependsOn);
  for (const next of found) for (const other of tasks[next].dependsOn) found.add(other);
  return found;
}

test('a batch follows the last dependency at once, and the critical path has a task in each', () => {
  const property = fc.property(acyclic, (tasks) => {
    const layers = batches(tasks);
    const layerOf = (id) => layers.findIndex((ids) => ids.includes(id));
    expect(tasks.map(({ id }) => layerOf(id))).toEqual(
      tasks.map(({ dependsOn }) => Math.max(-1, ...dependsOn.map(layerOf)) + 1),
    );
    const path = criticalPath(tasks);
    expect(path.map(layerOf)).toEqual([...layers.keys()]);
    expect(path.slice(1).every((id, i) => tasks[id].dependsOn.includes(path[i]))).toBe(true);
  });
  fc.assert(property, runs);
});

test('reachability agrees with a plain search', () => {
  const property = fc.property(acyclic, (tasks) => {
    const waitsFor = reachability(tasks);
    for (const { id } of tasks)
      expect(new Set(tasks.map((task) => task.id).filter((other) => waitsFor(id, other)))).toEqual(upstream(tasks, id));
  });
  fc.assert(property, runs);
});

test('knots are exactly the tasks that wait for each other, and each shows a real cycle', () => {
  const property = fc.property(graphs, (tasks) => {
    const before = tasks.map(({ id }) => upstream(tasks, id));
    const isTangled = ({ id }) => [...before[id]].some((other) => other !== id && before[other].has(id));
    expect(new Set(knots(tasks).flat())).toEqual(new Set(tasks.filter(isTangled)));
    for (const cycle of knots(tasks).map(cycleIn)) {
      expect(cycle.at(-1)).toBe(cycle[0]);
      expect(cycle.slice(1).every((id, i) => tasks[cycle[i]].dependsOn.includes(id))).toBe(true);
    }
  });
  fc.assert(property, runs);
});

test('serial chains leave no cycle', () => {
  const property = fc.property(graphs, (tasks) => {
    const chains = serialChains(tasks);
    const repaired = tasks.map(({ id, dependsOn }) => ({ id, dependsOn: chains.get(id) ?? dependsOn }));
    expect(batches(repaired).flat()).toHaveLength(tasks.length);
  });
  fc.assert(property, runs);
});

test('a cycle of 20,000 does not overflow the stack', () => {
  const ring = Array.from({ length: 20_000 }, (_, i) => ({ id: `${i}`, dependsOn: [`${(i + 1) % 20_000}`] }));
  expect(cycleIn(knots(ring)[0])).toHaveLength(20_001);
});
