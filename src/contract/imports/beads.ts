// beads' issues: which are work, and what waits for what. They come in no order.

import { counted } from '../../common/counted.js';
import { diagnostic, type Place } from '../diagnostic.js';
import { quote } from '../source/source.js';
import { type Issue, readIssue, rowsOf } from './beads-records.js';
import {
  ancestorsOf,
  type Item,
  isOpen,
  isUnfinished,
  newItem,
  newPlan,
  type Plan,
  type PlanFile,
  stepsOf,
} from './plan.js';

const STATES = new Map<string, Item['state']>([
  ['closed', 'finished'],
  ['tombstone', 'dropped'],
  ['deferred', 'held'],
]);

/** Those that `bd ready` never offers, and two that beads defines as holding no work: `event` and `milestone`. */
const NO_WORK = ['agent', 'event', 'gate', 'merge-request', 'message', 'milestone', 'molecule', 'rig', 'role'];

export function beads(file: PlanFile): Plan | undefined {
  const rows = rowsOf(file);
  if (!rows) return undefined;
  const plan = newPlan();
  const issues = new Map<Item, Issue>();
  for (const row of rows) {
    const issue = readIssue(row, plan);
    if (issue) issues.set(itemOf(issue, row.place), issue);
  }
  const { compare } = new Intl.Collator('en', { numeric: true });
  plan.items = [...issues.keys()].sort((a, b) => compare(a.id, b.id));
  const byId = new Map(plan.items.map((item) => [item.id, item]));
  for (const [item, issue] of issues) item.parent = parentOf(issue, byId);
  for (const item of plan.items) item.group = ancestorsOf(item).at(-1)?.group ?? item.group;
  link(issues, byId, plan);
  raiseGates(issues, byId);
  plan.notes.push(...asideNote(issues));
  return plan;
}

/** What a record is, if it is no work. */
function otherKind({ issue_type: type, is_template, ephemeral, pinned, status }: Issue): string | undefined {
  if (is_template) return 'template';
  if (type && NO_WORK.includes(type)) return type;
  if (ephemeral) return 'ephemeral';
  return pinned || status === 'pinned' ? 'pinned' : undefined;
}

/** In beads, whatever blocks work does so until someone closes it. So a record that is no work then waits for a person. */
function raiseGates(issues: Map<Item, Issue>, byId: Map<string, Item>): void {
  const waiting = new Set([...issues.keys()].filter(isOpen));
  const raise = (item: Item | undefined): void => {
    const issue = item && issues.get(item);
    if (item?.state !== 'aside' || !issue || issue.status === 'pinned') return;
    const awaited = [issue.await_type, issue.await_id].filter(Boolean).join(' ');
    item.gate = `${item.title} (${otherKind(issue)} ${item.id}${awaited && awaited !== 'human' ? `, which awaits ${awaited}` : ''}).`;
    item.state = 'open';
    waiting.add(item);
  };
  for (const [item, issue] of issues) if (otherKind(issue) === 'gate' && !issue.ephemeral) raise(item);
  for (const item of waiting) {
    for (const { needs } of [item, ...ancestorsOf(item).filter(isUnfinished)])
      for (const id of needs) raise(byId.get(id));
  }
}

function asideNote(issues: Map<Item, Issue>): string[] {
  const kinds = [...issues].flatMap(([{ state }, issue]) => (state === 'aside' && otherKind(issue)) || []);
  const counts = [...new Set(kinds)].sort().map((kind) => `${kind}: ${kinds.filter((other) => other === kind).length}`);
  return kinds.length > 0 ? [`Left out as no work: ${counted(kinds.length, 'record')} (${counts.join(', ')}).`] : [];
}

function itemOf(issue: Issue, place: Place): Item {
  const { id, title, description, design, notes } = issue;
  const state = STATES.get(issue.status ?? '') ?? 'open';
  const isAside = (state === 'open' || state === 'held') && otherKind(issue) !== undefined;
  return newItem({
    id,
    place,
    state: isAside ? 'aside' : state,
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
  for (const [item, { dependencies }] of [...issues].filter(([item]) => isUnfinished(item))) {
    for (const { type, depends_on_id: id } of dependencies ?? []) {
      const other = byId.get(id);
      if (type && !['blocks', 'conditional-blocks', 'waits-for', 'parent-child'].includes(type))
        links += Number(isOpen(item));
      else if (other && type === 'parent-child') other.follows.push(item.id);
      else if (other && type === 'waits-for')
        item.needs.push(...(steps.get(other) ?? []).filter((step) => step !== item).map((step) => step.id));
      else item.needs.push(id);
      if (type !== 'conditional-blocks' || !isOpen(item)) continue;
      const problem = `task ${quote(item.id)} should run only if ${quote(id)} fails, which a contract cannot say, so it will run after it`;
      plan.warnings.push(
        diagnostic('unread-dependency', problem, 'Close it in beads if it should not run.', item.place),
      );
    }
  }
  if (links > 0) plan.notes.push(`Left out: ${counted(links, 'link')} of a kind that blocks nothing.`);
}
