import { diagnostic } from '../diagnostic.js';
import { knots } from '../graph/cycles.js';
import { batches } from '../graph/graph.js';
import { quote, refusal } from '../source/source.js';
import { ancestorsOf, type Item, isOpen, isUnfinished, type Plan, stepsOf } from './plan.js';

/** Two long runs of parallel tasks, one after the other, would otherwise make millions of dependencies. */
const MOST_PAIRS = 250_000;

/** Makes the open items of each stage follow those of the stage before. Returns the ids that come last. */
export function inTurn(stages: Item[][], start: string[] = []): string[] {
  let before = start;
  for (const stage of stages.map((items) => items.filter(isOpen))) {
    if (stage[0] === undefined) continue;
    if (stage.length * before.length > MOST_PAIRS) {
      const problem = `${stage.length} parallel tasks each wait for ${before.length} others, which is over the limit of ${MOST_PAIRS} pairs`;
      throw refusal('too-large', problem, 'Split the plan, or put an unmarked task between them.', stage[0].place);
    }
    for (const item of stage) item.follows.push(...before);
    before = stage.map(({ id }) => id);
  }
  return before;
}

/** Cuts a list into stages of neighbours that may run together. */
export function stagesOf<T>(items: T[], isBeside: (previous: T, item: T) => boolean): T[][] {
  const stages: T[][] = [];
  items.forEach((item, index) => {
    if (index > 0 && isBeside(items[index - 1] as T, item)) stages.at(-1)?.push(item);
    else stages.push([item]);
  });
  return stages;
}

/** Each open item's open dependencies. A step waits for what its parents need, and a parent for its steps. */
export function dependenciesOf(plan: Plan): Map<string, string[]> {
  const byId = new Map(plan.items.map((item) => [item.id, item]));
  const open = new Map(plan.items.filter(isOpen).map((item) => [item.id, item]));
  const steps = stepsOf([...open.values()]);
  const isOutside = (parent: Item, id: string): boolean => !ancestorsOf(byId.get(id) ?? parent).includes(parent);
  const nodes = [...open.values()].map((item) => {
    const inherited = ancestorsOf(item)
      .filter(isUnfinished)
      .flatMap((parent) => parent.needs.filter((id) => isOutside(parent, id)));
    const implied = [...item.follows, ...inherited, ...(steps.get(item) ?? []).map(({ id }) => id)];
    const all = [...item.needs, ...implied.filter((id) => id !== item.id)];
    return { id: item.id, item, dependsOn: [...new Set(all)].filter((id) => open.has(id)) };
  });
  for (const knot of knots(nodes)) untangle(knot, plan);
  return new Map(nodes.map(({ id, dependsOn }) => [id, dependsOn]));
}

/** Where named dependencies go against the layout, they win, and the tasks concerned run one by one. */
function untangle(knot: { id: string; item: Item; dependsOn: string[] }[], plan: Plan): void {
  const order = batches(knot.map(({ id, item }) => ({ id, dependsOn: item.needs }))).flat();
  const position = new Map(order.map((id, index) => [id, index]));
  const inside = new Set(knot.map(({ id }) => id));
  // A circle of named dependencies stays, and is refused as any cycle is.
  const isCircle = order.length < knot.length;
  for (const node of knot) {
    const previous = isCircle ? undefined : order[(position.get(node.id) ?? 0) - 1];
    const kept = node.dependsOn.filter((id) => !inside.has(id) || node.item.needs.includes(id));
    node.dependsOn = [...new Set([...kept, ...(previous ? [previous] : [])])];
  }
  if (isCircle || !knot[0]) return;
  const problem = `the dependencies that the plan names go against its layout, so these run one by one: ${quote(order.join(', '))}`;
  plan.warnings.push(diagnostic('reordered', problem, 'If that order is wrong, correct the plan.', knot[0].item.place));
}
