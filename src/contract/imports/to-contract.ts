import type { MemberSettings } from '../model.js';
import { isReservedName } from '../names.js';
import { remoteNames } from '../remote-members.js';
import { dependenciesOf } from './order.js';
import { type Item, isOpen, type Plan, stepsOf } from './plan.js';

/** The plan's open items as a person would write them in a contract. A member that the settings name keeps its settings. */
export function toContract(
  plan: Plan,
  from: string,
  existing: MemberSettings[],
  folder: string,
): Record<string, unknown> {
  const remote = remoteNames(existing);
  const ownerOf = ({ group: { name } }: Item): string =>
    isReservedName(name) || remote.has(name) ? `${name}-owner` : name;
  const open = plan.items.filter(isOpen);
  const dependencies = dependenciesOf(plan);
  const steps = stepsOf(plan.items.filter(({ state }) => state !== 'aside'));
  const work = open.filter(({ gate }) => !gate);
  const domains = new Map(work.toReversed().map((item) => [ownerOf(item), item.group.title.trim()]));
  for (const { name } of existing) domains.delete(name);
  const members = [...new Set(work.map(ownerOf))].filter((name) => domains.has(name));
  return withoutEmpty({
    project: plan.title?.trim(),
    imported_from: from,
    members: members.map((name) => withoutEmpty({ name, domain: domains.get(name) })),
    tasks: open.map((item) => {
      const dependsOn = dependencies.get(item.id) ?? [];
      return item.gate ? gateOf(item, dependsOn) : taskOf(item, ownerOf(item), dependsOn, steps.has(item), folder);
    }),
  });
}

export function namesNoFiles({ outputs, allowedPaths }: Item): boolean {
  return outputs.length === 0 && allowedPaths.length === 0;
}

/** No agent has a part in it: the leader owns it, its command does nothing, and only a person can pass its check. */
function gateOf({ id, title, details, gate }: Item, dependsOn: string[]): Record<string, unknown> {
  return withoutEmpty({
    id,
    description: filled([`[side-effect] ${title}`, ...details]).join('\n\n'),
    owner: 'leader',
    depends_on: dependsOn,
    run: 'true',
    verification: [{ manual: gate }],
  });
}

function taskOf(
  item: Item,
  owner: string,
  dependsOn: string[],
  hasSteps: boolean,
  folder: string,
): Record<string, unknown> {
  const description = [
    item.title,
    ...item.details,
    item.parent ? `This is a step of task ${item.parent.id}: ${item.parent.title}` : '',
    hasSteps
      ? 'Its steps are done before it starts. Confirm that together they deliver this, and add only what is missing.'
      : '',
    folder && `The plan is for the project in ${folder}/, and names paths from that folder.`,
  ];
  return withoutEmpty({
    id: item.id,
    description: filled(description).join('\n\n'),
    owner,
    kind: namesNoFiles(item) ? 'mission' : undefined,
    depends_on: dependsOn,
    outputs: item.outputs.map((file) => ({ file })),
    allowed_paths: item.allowedPaths,
    acceptance_criteria: filled(item.criteria),
    test_requirements: filled(item.tests),
    allow_empty: hasSteps || item.isCheckpoint,
  });
}

function filled(texts: string[]): string[] {
  return texts.map((text) => text.trim()).filter(Boolean);
}

function withoutEmpty(fields: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(fields).filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value)),
  );
}
