// Task Master's tasks.json: `{ "tasks": [...] }`, or one such list under each tag.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { diagnostic } from '../diagnostic.js';
import { isRecord, type KeyPath, pathText, quote, type Source } from '../source/source.js';
import { inTurn } from './order.js';
import { groupFrom, type Item, isOpen, newItem, newPlan, type Plan, type PlanFile, stepsOf } from './plan.js';

const id = z.union([z.string().min(1), z.number()]).transform(String);
const prose = z.string().nullish();
const taskSchema = z.object({
  id,
  title: z.string().trim().min(1),
  description: prose,
  details: prose,
  testStrategy: prose,
  acceptanceCriteria: z.union([z.string(), z.array(z.string())]).nullish(),
  status: prose,
  dependencies: z.array(id).nullish(),
  subtasks: z.array(z.unknown()).nullish(),
});
const listSchema = z.object({ tasks: z.array(z.unknown()) });

const STATES = new Map<string, Item['state']>([
  ['done', 'finished'],
  ['completed', 'finished'],
  ['cancelled', 'dropped'],
  ['deferred', 'held'],
]);

export function taskmaster({ file, source }: PlanFile): Plan | undefined {
  if (!source || !isRecord(source.value)) return undefined;
  const isLegacy = Array.isArray(source.value.tasks);
  const tags = new Map(
    Object.entries(isLegacy ? { master: source.value } : source.value).flatMap(([tag, list]) => {
      const tasks = listSchema.safeParse(list).data?.tasks;
      return tasks ? [[tag, tasks] as const] : [];
    }),
  );
  const tag = [currentTag(file), 'master', ...tags.keys()].find((name) => name !== undefined && tags.has(name));
  if (tag === undefined) return undefined;
  const plan = { ...newPlan(), errors: [...source.errors] };
  for (const [index, task] of (tags.get(tag) ?? []).entries()) {
    readTask(task, [...(isLegacy ? [] : [tag]), 'tasks', index], source, plan);
  }
  resolveSiblings(plan.items);
  renameRepeats(plan);
  orderSubtasks(plan.items);
  for (const [other, tasks] of [...tags].filter(([other, tasks]) => other !== tag && tasks.length > 0)) {
    const problem = `the tag ${quote(other)} (tasks: ${tasks.length}) is not imported, only ${quote(tag)}`;
    plan.warnings.push(
      diagnostic(
        'not-imported',
        problem,
        'To run it, make it the current tag in Task Master.',
        source.locate([other], 'key'),
      ),
    );
  }
  return plan;
}

function currentTag(file: string): string | undefined {
  try {
    const state: unknown = JSON.parse(readFileSync(join(dirname(file), '..', 'state.json'), 'utf8'));
    return z.object({ currentTag: z.string() }).parse(state).currentTag;
  } catch {
    return undefined;
  }
}

function readTask(value: unknown, path: KeyPath, source: Source, plan: Plan, parent?: Item): void {
  const { data: task, error } = taskSchema.safeParse(value);
  if (!task) {
    const key = error.issues[0]?.path ?? [];
    const problem = `this task cannot be read: ${key.length > 0 ? `\`${pathText(key)}\` is missing or of the wrong type` : 'it is no object'}`;
    plan.errors.push(
      diagnostic('unreadable-task', problem, 'Correct it in Task Master.', source.locate([...path, ...key])),
    );
    return;
  }
  const item = newItem({
    id: parent && !task.id.startsWith(`${parent.id}.`) ? `${parent.id}.${task.id}` : task.id,
    place: source.locate([...path, 'id']),
    state: STATES.get(task.status?.toLowerCase() ?? '') ?? 'open',
    title: task.title,
    details: [task.description ?? '', task.details ?? ''],
    criteria: [task.acceptanceCriteria ?? []].flat(),
    tests: [task.testStrategy ?? ''],
    group: parent?.group ?? groupFrom(task.title),
    parent,
    needs: task.dependencies ?? [],
  });
  plan.items.push(item);
  for (const [index, subtask] of (task.subtasks ?? []).entries())
    readTask(subtask, [...path, 'subtasks', index], source, plan, item);
}

/** In a subtask, a bare id means a sibling where there is one. */
function resolveSiblings(items: Item[]): void {
  const ids = new Set(items.map((item) => item.id));
  for (const [parent, subtasks] of stepsOf(items)) {
    for (const subtask of subtasks) {
      subtask.needs = subtask.needs.map((need) => {
        const sibling = `${parent.id}.${need}`;
        const isSibling = ids.has(sibling) && !need.includes('.') && (sibling !== subtask.id || !ids.has(need));
        return isSibling ? sibling : need;
      });
    }
  }
}

/** Task Master itself lets an id stand twice. Whatever depends on that id waits for all that have it. */
function renameRepeats({ items, warnings }: Plan): void {
  const taken = new Set(items.map((item) => item.id));
  const holders = new Map<string, Item[]>();
  for (const item of items) {
    const { id, place } = item;
    const earlier = holders.get(id);
    if (!earlier) {
      holders.set(id, [item]);
      continue;
    }
    for (let count = earlier.push(item); taken.has(item.id); count++) item.id = `${id}-${count}`;
    taken.add(item.id);
    if (!isOpen(item)) continue;
    const problem = `the id ${quote(id)} stands more than once, so this task is imported as ${quote(item.id)}`;
    warnings.push(diagnostic('duplicate-id', problem, 'Give it an id of its own in Task Master.', place));
  }
  for (const item of items) {
    item.needs = item.needs.flatMap((need) => {
      const all = holders.get(need) ?? [];
      if (all.length < 2) return need;
      // One that names its own id means those above it.
      return (all.includes(item) ? all.slice(0, all.indexOf(item)) : all).map((holder) => holder.id);
    });
  }
}

/** Siblings that name no order run as listed. */
function orderSubtasks(items: Item[]): void {
  for (const subtasks of stepsOf(items).values()) {
    const siblings = new Set(subtasks.map((item) => item.id));
    if (!subtasks.some(({ needs }) => needs.some((need) => siblings.has(need)))) inTurn(subtasks.map((item) => [item]));
  }
}
