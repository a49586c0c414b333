import { expect, it } from 'vitest';
import type { AnyStateMachine } from 'xstate';
import { noUsage } from '../../src/common/usage.js';
import { defaultSettings } from '../../src/contract/settings.js';
import { assignmentMachine } from '../../src/machines/assignment/machine.js';
import { coordinationMachine } from '../../src/machines/delegate/machine.js';
import { escortMachine } from '../../src/machines/escort/machine.js';
import { goalMachine } from '../../src/machines/goal/machine.js';
import { leafMachine } from '../../src/machines/leaf.js';
import { lookoutMachine } from '../../src/machines/lookout/machine.js';
import { memberMachine } from '../../src/machines/member.js';
import { Plan } from '../../src/machines/plan.js';
import { queueMachine } from '../../src/machines/queue/machine.js';
import { runMachine } from '../../src/machines/run/machine.js';

const contract = { project: 'charts', tasks: [], settings: defaultSettings() };
const plan = new Plan({ id: 'plan', run: 'run', contract, git: null, carried: [], spent: noUsage });

const machines = {
  'The leader, for a goal': goalMachine(plan),
  'The leader, for a run': runMachine(plan),
  'A member, for its mail': memberMachine,
  'A member, for a task': assignmentMachine(plan),
  'A leaf': leafMachine,
  'A delegated task, between rounds': coordinationMachine,
  'The queue': queueMachine(plan),
  'The lookout, for a forge': lookoutMachine,
  'An escort, for an issue and its pull request': escortMachine,
};

it('draws the charts in the manual from the machines', async () => {
  const charts = Object.entries(machines).map(
    ([title, machine]) => `## ${title}\n\n\`\`\`mermaid\n${chart(machine)}\n\`\`\`\n`,
  );
  const intro =
    'Drawn from the machines by `npm test -- test/docs -u`. An arrow shows the event, with the guard in brackets; one with no event is taken at once.\n';
  await expect(['# State charts\n', intro, ...charts].join('\n')).toMatchFileSnapshot('../../docs/machines.md');
});

function chart({ root }: AnyStateMachine) {
  const nameOf = (node) => node.path.join('_') || 'anyState';
  const within = (node) => Object.values(node.states).flatMap((child) => [child, ...within(child)]);
  const nesting = (node) => {
    const children = Object.values(node.states);
    if (children.length === 0) return [];
    const compound = children.filter((child) => Object.keys(child.states).length > 0);
    return [
      ...children.filter(() => node !== root).map((child) => `state "${child.key}" as ${nameOf(child)}`),
      `[*] --> ${nameOf(node.initial.target[0])}`,
      ...compound.flatMap((child) => [`state ${nameOf(child)} {`, ...nesting(child).map((line) => `  ${line}`), '}']),
    ];
  };
  const arrows = [root, ...within(root)].flatMap((node) =>
    [...[...node.transitions.values()].flat(), ...(node.always ?? [])]
      .filter(({ target }) => target?.length)
      .map(({ target, eventType, guard }) => {
        const event = eventType.replace(/^xstate\.(done|error|after)\..*/, '$1');
        const condition =
          typeof guard === 'object' ? [guard.params].flat().join(', ') : typeof guard === 'string' ? guard : '';
        const label = [event, condition && `[${condition}]`].filter(Boolean).join(' ');
        return `${nameOf(node)} --> ${nameOf(target[0])}${label && `: ${label}`}`;
      }),
  );
  return ['stateDiagram-v2', ...[...nesting(root), ...new Set(arrows)].map((line) => `  ${line}`)].join('\n');
}
