// Kiro's tasks.md: `- [ ] 2. text` and its steps `- [ ]* 2.1 text`, perhaps with a JSON block of waves at the end.

import { z } from 'zod';
import { counted } from '../../common/counted.js';
import { diagnostic } from '../diagnostic.js';
import { quote } from '../source/source.js';
import { yamlSource } from '../source/yaml-source.js';
import { claimPaths } from './named-paths.js';
import { inTurn, stagesOf } from './order.js';
import { type Line, type Outline, outlineOf, stateOf, strayBoxes, unreadable } from './outline.js';
import {
  type Group,
  groupFrom,
  type Item,
  isOpen,
  newItem,
  newPlan,
  type Plan,
  type PlanFile,
  stepsOf,
} from './plan.js';

const TASK = /^(\\?\*(?!\*))?\s*(?:\*\*)?(\d+(?:\.\d+)*[a-z]?)[.):]?(?:\*\*)?(\\?\*)?\s+(\(P\)\s+)?(\S.*)/;
const WRITING = /^[-*+\s]*(create|update|add|modify|write|implement|edit|extend)\b/i;
const EXAMPLE = '- [ ] 2.1 What to do';

const wavesSchema = z.object({ waves: z.array(z.object({ tasks: z.array(z.coerce.string()) })) });

interface Marked {
  item: Item;
  isParallel: boolean;
  isOptional: boolean;
}

export function kiro(file: PlanFile): Plan | undefined {
  if (!/\]\\?\*?\s*\**\d/.test(file.text)) return undefined;
  const outline = outlineOf(file, (text) => TASK.test(text));
  const tasks = outline.lines.filter(({ box, text }) => box !== undefined && TASK.test(text));
  if (tasks.length === 0) return undefined;
  const byId = new Map<string, Item>();
  const marked = tasks.map((line) => readTask(line, byId, file));
  const title = outline.title?.replace(/^Implementation Plan:?\s*/i, '');
  const plan = { ...newPlan(title), ...strayBoxes(outline.lines, tasks, EXAMPLE) };
  plan.items = marked.map(({ item }) => item);
  for (const line of withoutBoxes(outline.lines, tasks, byId)) plan.errors.push(unreadable(line, EXAMPLE));
  const waves = wavesOf(outline, byId, plan);
  if (waves.length > 0) orderByWaves(plan.items, waves);
  else orderAsListed(marked);
  const optional = marked.filter(({ item, isOptional }) => isOptional && isOpen(item)).length;
  if (optional > 0) plan.notes.push(`Included: ${counted(optional, 'optional task')}.`);
  return plan;
}

function readTask(line: Line, byId: Map<string, Item>, file: PlanFile): Marked {
  const [, starBefore, id = '', starAfter, parallel, title = ''] = TASK.exec(line.text) ?? [];
  const parent = id.includes('.') ? byId.get(id.slice(0, id.lastIndexOf('.'))) : undefined;
  const details = line.details.join('\n');
  const needs = [...details.matchAll(/_Depends(?: on)?:([^_\n]*)/gi)].flatMap(
    ([, list]) => list?.match(/\d+(\.\d+)*/g) ?? [],
  );
  const group = parent?.group ?? groupOf(id, title, line);
  const item = newItem({
    id,
    place: line.place,
    state: stateOf(line.box),
    title,
    details: [details],
    group,
    parent,
    needs,
  });
  // Kiro's details name bare files and folders that a program writes when it runs, as well as its source.
  const isSource = (path: string): boolean => path.replace(/^\.\//, '').includes('/') || title.includes(path);
  claimPaths(item, [title, ...line.details.filter((detail) => WRITING.test(detail))], file, isSource);
  if (item.outputs.length === 0) item.allowedPaths = [];
  byId.set(id, item);
  return { item, isParallel: parallel !== undefined, isOptional: (starBefore ?? starAfter) !== undefined };
}

/** The parent of a step may be a heading with no box. */
function groupOf(id: string, title: string, { headings }: Line): Group {
  const [top] = id.split('.');
  if (top === id) return groupFrom(title);
  const heading = headings.findLast(({ text }) => /\d+/.exec(text)?.[0] === top);
  return heading ? groupFrom(heading.text) : { name: `task-${top}`, title: `Task ${top}` };
}

function withoutBoxes(lines: Line[], tasks: Line[], byId: Map<string, Item>): Line[] {
  const sections = new Set(tasks.map(({ headings }) => headings.at(-1)));
  const parents = new Set([...byId.keys()].map((id) => id.split('.')[0]));
  return lines.filter(({ box, kind, text, headings }) => {
    const id = TASK.exec(text.replace(/^\[[^\]]*\]\s*/, ''))?.[2];
    const isNumbered = id !== undefined && /^\S*\d\./.test(text.replace(/^\[[^\]]*\]\s*/, ''));
    return (
      box === undefined &&
      kind === 'bullet' &&
      isNumbered &&
      !byId.has(id) &&
      !parents.has(id) &&
      sections.has(headings.at(-1))
    );
  });
}

function wavesOf({ codeBlocks }: Outline, byId: Map<string, Item>, plan: Plan): Item[][] {
  const block = codeBlocks.findLast(({ text }) => /"waves"\s*:/.test(text));
  if (!block) return [];
  const waves = parseWaves(block.text);
  if (!waves) {
    const advice = 'Write it like `{ "waves": [{ "tasks": ["1.1"] }] }`. Until then the tasks run as listed.';
    plan.warnings.push(diagnostic('unread-dependency', 'the block of waves cannot be read', advice, block.place));
  }
  for (const id of (waves ?? []).flat().filter((id) => !byId.has(id))) {
    plan.warnings.push(
      diagnostic(
        'unknown-dependency',
        `a wave names ${quote(id)}, which is not in the file`,
        'Correct the number.',
        block.place,
      ),
    );
  }
  return (waves ?? []).map((ids) => ids.flatMap((id) => byId.get(id) ?? []));
}

function parseWaves(json: string): string[][] | undefined {
  try {
    // Read as YAML, so that 1.10 stays apart from 1.1.
    return wavesSchema.parse(yamlSource(json, '').value).waves.map(({ tasks }) => tasks);
  } catch {
    return undefined;
  }
}

/** A task in no wave, such as a checkpoint, stands between those above it and those below it. */
function orderByWaves(items: Item[], waves: Item[][]): void {
  inTurn(waves);
  const waved = new Set(waves.flat());
  const parents = stepsOf(items);
  const leaves = items.filter((item) => waved.has(item) || !parents.has(item));
  inTurn(stagesOf(leaves, (a, b) => waved.has(a) && waved.has(b)));
}

/** Each task follows the one above it, and a parent its steps. `(P)` frees a step from the steps just before it. */
function orderAsListed(marked: Marked[]): void {
  const topOf = ({ item }: Marked): string | undefined => item.id.split('.')[0];
  const areSiblings = (a: Marked, b: Marked): boolean =>
    a.item.id.replace(/\d+$/, '') === b.item.id.replace(/\d+$/, '');
  const parents = stepsOf(marked.map(({ item }) => item));
  const isParent = ({ item }: Marked): boolean => parents.has(item);
  const ordered = stagesOf(marked, (a, b) => topOf(a) === topOf(b)).flatMap((family) => [
    ...family.filter((task) => !isParent(task)),
    ...family.filter(isParent).reverse(),
  ]);
  const stages = stagesOf(ordered, (a, b) => b.isParallel && areSiblings(a, b) && !isParent(b));
  inTurn(stages.map((stage) => stage.map(({ item }) => item)));
}
