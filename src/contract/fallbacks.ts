// What makes the agents' lists of fallbacks unusable.
import { capList } from '../common/caps.js';
import { cycleIn, knots } from './graph/cycles.js';
import type { Settings } from './model.js';
import { agentNameFaults } from './names.js';
import { type Fault, fault, quote } from './source/source.js';

type Agents = Settings['agents'];

/** Of the entries `written` in one file. A circle may run through those of another, which are in `all`. */
export function fallbackFaults(written: Agents, all: Agents): Fault[] {
  const named = Object.keys(written).flatMap((name) =>
    fallbacksOf(name, written).flatMap((other, index) => {
      const path = ['agents', name, 'fallback', index];
      if (other !== name) return agentNameFaults(other, all, path);
      const advice = 'Name another agent, or remove it: with no fallback, work waits until the pause ends.';
      return fault('schema', path, `the agent ${quote(name)} is its own fallback`, advice);
    }),
  );
  const nodes = Object.keys(all).map((id) => ({ id, dependsOn: fallbacksOf(id, all) }));
  return [...named, ...knots(nodes).flatMap((knot) => circleFault(cycleIn(knot), written, all))];
}

/** Placed at the circle's last link that this file has. */
function circleFault(circle: string[], written: Agents, all: Agents): Fault[] {
  const place = circle.slice(0, -1).findLastIndex((name) => Object.hasOwn(written, name));
  const [from, to] = [circle[place], circle[place + 1]];
  if (from === undefined || to === undefined) return [];
  const spare = `${to}-spare`;
  return [
    fault(
      'schema',
      ['agents', from, 'fallback', fallbacksOf(from, all).indexOf(to)],
      `the fallbacks form a circle: ${capList(circle.map(quote), 20).join(' -> ')}`,
      `Remove ${quote(to)} here: work goes back to it by itself when its pause ends. ` +
        `For two agents to cover each other, copy the entry of ${quote(to)} without its \`fallback\`, ` +
        `as in \`${spare}: { use: ${all[to]?.use} }\`, and name ${quote(spare)} here.`,
    ),
  ];
}

function fallbacksOf(name: string, agents: Agents): string[] {
  return agents[name]?.fallback ?? [];
}
