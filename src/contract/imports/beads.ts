// beads' issues.jsonl: one issue on each line, in no order.

import { z } from 'zod';
import { counted } from '../../common/counted.js';
import { jsonOf } from '../../common/json.js';
import { diagnostic, type Place } from '../diagnostic.js';
import { isRecord, pathText, quote } from '../source/source.js';
import { placer } from '../source/text.js';
import { ancestorsOf, type Item, isOpen, newItem, newPlan, type Plan, type PlanFile, stepsOf } from './plan.js';

const prose = z.string().nullish();
const issueSchema = z.object({
  id: z.string().min(1),
  title: z.string(),
  description: prose,
  design: prose,
  notes: prose,
  acceptance_criteria: prose,
  status: prose,
  dependencies: z.array(z.object({ depends_on_id: z.string(), type: prose })).nullish(),
});
type Issue = z.infer<typeof issueSchema>;

const STATES = new Map<string, Item['state']>([
  ['closed', 'finished'],
  ['tombstone', 'dropped'],
  ['deferred', 'held'],
  ['pinned', 'held'],
]);

export function beads({ file, text }: PlanFile): Plan | undefined {
  const place = placer(text, file);
  const rows = [...text.matchAll(/^[ \t]*\S[^\n]*/gm)].map(({ 0: line, index }) => ({ line, index }));
  if (
    !rows
      .slice(0, 100)
      .some(({ line }) => /"(issue_type|status|priority)"/.test(line) && issueSchema.safeParse(jsonOf(line)).success)
  ) {
    return undefined;
  }
  const plan = newPlan();
  const issues = new Map<Item, Issue>();
  for (const { line, index } of rows) {
    const at = place(index, index + line.length);
    const issue = readIssue(line, at, plan);
    if (issue) issues.set(itemOf(issue, at), issue);
  }
  const { compare } = new Intl.Collator('en', { numeric: true });
  plan.items = [...issues.keys()].sort((a, b) => compare(a.id, b.id));
  const byId = new Map(plan.items.map((item) => [item.id, item]));
  for (const [item, issue] of issues) item.parent = parentOf(issue, byId);
  for (const item of plan.items) item.group = ancestorsOf(item).at(-1)?.group ?? item.group;
  link(issues, byId, plan);
  return plan;
}

function readIssue(line: string, place: Place, plan: Plan): Issue | undefined {
  const value = jsonOf(line);
  if (isRecord(value) && value._type !== undefined && value._type !== 'issue') return undefined;
  const { data, error } = issueSchema.safeParse(value);
  if (data) return data;
  const why = isRecord(value)
    ? `\`${pathText(error.issues[0]?.path ?? [])}\` is missing or of the wrong type`
    : 'it is no JSON object';
  plan.errors.push(
    diagnostic(
      'unreadable-task',
      `this line cannot be read as an issue: ${why}`,
      'Correct it, or run `bd export` again.',
      place,
    ),
  );
  return undefined;
}

function itemOf(issue: Issue, place: Place): Item {
  const { id, title, description, design, notes } = issue;
  return newItem({
    id,
    place,
    state: STATES.get(issue.status ?? '') ?? 'open',
    title: title.trim() || id,
    details: [description ?? '', design ? `Design:\n${design}` : '', notes ? `Notes:\n${notes}` : ''],
    criteria: [issue.acceptance_criteria ?? ''],
    group: { name: id, title },
  });
}

/** Named by a `parent-child` entry, or only by a dotted id. */
function parentOf({ id, dependencies }: Issue, byId: Map<string, Item>): Item | undefined {
  const parentId = dependencies?.find(({ type }) => type === 'parent-child')?.depends_on_id ?? id.replace(/\.\d+$/, '');
  return parentId === id ? undefined : byId.get(parentId);
}

function link(issues: Map<Item, Issue>, byId: Map<string, Item>, plan: Plan): void {
  const steps = stepsOf(plan.items);
  let links = 0;
  for (const [item, { dependencies }] of [...issues].filter(([item]) => isOpen(item))) {
    for (const { type, depends_on_id: id } of dependencies ?? []) {
      const other = byId.get(id);
      if (type && !['blocks', 'conditional-blocks', 'waits-for', 'parent-child'].includes(type)) links++;
      else if (other && type === 'parent-child') other.follows.push(item.id);
      else if (other && type === 'waits-for')
        item.needs.push(...(steps.get(other) ?? []).filter((step) => step !== item).map((step) => step.id));
      else item.needs.push(id);
      if (type !== 'conditional-blocks') continue;
      const problem = `task ${quote(item.id)} should run only if ${quote(id)} fails, which a contract cannot say, so it will run after it`;
      plan.warnings.push(
        diagnostic('unread-dependency', problem, 'Close it in beads if it should not run.', item.place),
      );
    }
  }
  if (links > 0) plan.notes.push(`Left out: ${counted(links, 'link')} of a kind that blocks nothing.`);
}
