// GitHub Spec Kit's tasks.md: `- [ ] T012 [P] [US1] text`, under one heading for each phase.
import type { Heading } from './markdown-blocks.js';
import { claimPaths } from './named-paths.js';
import { inTurn, stagesOf } from './order.js';
import { type Line, outlineOf, stateOf, strayBoxes, unreadable } from './outline.js';
import { groupFrom, type Item, isOpen, newItem, newPlan, type Plan, type PlanFile } from './plan.js';
import { isAboutOrder, readDependencySection, readInlineDependencies } from './speckit-prose.js';

const TASK = /^[*_`[]*(T\d+(?:[a-z]|[.-]\d+)?)\b[*_`\]:.]*((?:\s*\**\[(?:P|US\d+)\]\**)*)[\s:]*(\S.*)/;
const EXAMPLE = '- [ ] T012 [P] [US1] What to do, in src/file.ts';

interface Marked {
  item: Item;
  line: Line;
  phase?: Heading;
  isParallel: boolean;
}

export function speckit(file: PlanFile): Plan | undefined {
  if (!/\]\s*[*_`[]*T\d/.test(file.text)) return undefined;
  const { title, lines } = outlineOf(file, (text) => TASK.test(text));
  const tasks = lines.filter(({ box, text }) => box !== undefined && TASK.test(text));
  if (tasks.length === 0) return undefined;
  const marked = tasks.map((line) => readTask(line, file));
  const plan = { ...newPlan(title?.replace(/^Tasks:\s*/, '')), ...strayBoxes(lines, tasks, EXAMPLE) };
  plan.items = marked.map(({ item }) => item);
  for (const line of withoutBoxes(lines, tasks)) plan.errors.push(unreadable(line, EXAMPLE));
  orderPhases(stagesOf(marked, (a, b) => a.phase === b.phase));
  orderByFile(plan.items.filter(isOpen));
  readInlineDependencies(plan.items);
  readDependencySection(lines, plan);
  return plan;
}

function readTask(line: Line, file: PlanFile): Marked {
  const [, id = '', marks = '', title = ''] = TASK.exec(line.text) ?? [];
  const { headings, place, details } = line;
  const phase =
    headings.findLast(({ text }) => /^\W*(phase|阶段)/i.test(text)) ?? headings.findLast(({ depth }) => depth <= 2);
  const story = /\[US(\d+)\]/.exec(marks)?.[1] ?? /User Story (\d+)/i.exec(phase?.text ?? '')?.[1];
  const group = { ...groupFrom(phase?.text ?? 'Plan'), ...(story && { name: `us${story}` }) };
  const item = newItem({ id, place, state: stateOf(line.box), title, details: [details.join('\n')], group });
  claimPaths(item, [title, ...details], file);
  return { item, line, phase, isParallel: marks.includes('[P]') };
}

/** Lines that open with an id that no task has. */
function withoutBoxes(lines: Line[], tasks: Line[]): Line[] {
  const idOf = ({ text }: Line): string | undefined => TASK.exec(text.replace(/^\[[^\]T]*\]\s*/, ''))?.[1];
  const ids = new Set([undefined, ...tasks.map(idOf)]);
  return lines.filter((line) => line.box === undefined && !ids.has(idOf(line)) && !isAboutOrder(line));
}

/** Phases run in turn, but neighbouring stories run side by side. */
function orderPhases(phases: Marked[][]): void {
  const storyOf = (phase: Marked[]): string | undefined => /^us\d+$/.exec(phase[0]?.item.group.name ?? '')?.[0];
  const areStories = (a: Marked[], b: Marked[]): boolean => !!storyOf(a) && !!storyOf(b) && storyOf(a) !== storyOf(b);
  const isBeside = (a: Marked, b: Marked): boolean =>
    a.isParallel && b.isParallel && a.line.headings === b.line.headings;
  let before: string[] = [];
  for (const together of stagesOf(phases, areStories)) {
    const ends = together.flatMap((phase) =>
      inTurn(
        stagesOf(phase, isBeside).map((stage) => stage.map(({ item }) => item)),
        before,
      ),
    );
    before = [...new Set(ends)];
  }
}

function orderByFile(items: Item[]): void {
  const lastWriter = new Map<string, string>();
  for (const item of items) {
    for (const file of item.outputs) {
      item.follows.push(lastWriter.get(file) ?? item.id);
      lastWriter.set(file, item.id);
    }
  }
}
