// The dependencies that a Spec Kit plan states in words.
import { diagnostic } from '../diagnostic.js';
import { quote } from '../source/source.js';
import type { Line } from './outline.js';
import type { Item, Plan } from './plan.js';

const REFERENCE = /\bT(\d+)[a-z]?(?:\s*(?:[-–~]|\.\.|to|through)\s*T?(\d+))?\b/g;
const STORY = /\b(?:User Story |US)(\d+)/gi;
const NEEDS = 'depends? on|depends:|dependent on|blocked by|needs?|requires?|after|依赖于?';
const LINK = new RegExp(`(?<![a-z])(${NEEDS}|before|blocks?|precedes?|→|->)(?![a-z])`, 'i');
const MEANS_NEEDS = new RegExp(`^(${NEEDS})$`, 'i');
const INLINE = new RegExp(`(?<![a-z])(?:${NEEDS})(?![a-z])([^.;)\\]）\\n]*)`, 'gi');
const HEDGED = /\b(no|not|may|soft)\b|n't|不依赖|无依赖/i;

/** Such as `(depends on T012, T013)` in a task's own text. */
export function readInlineDependencies(items: Item[]): void {
  for (const item of items) {
    for (const [, list = ''] of [item.title, ...item.details].join('\n').matchAll(INLINE)) {
      item.needs.push(...idsIn(list, items).filter((id) => id !== item.id));
    }
  }
}

/** Such as `T015 blocks T019, T020` under a heading about dependencies. */
export function readDependencySection(lines: Line[], plan: Plan): void {
  const byId = new Map(plan.items.map((item) => [item.id, item]));
  for (const line of lines.filter((line) => line.box === undefined && isAboutOrder(line))) {
    const sentences = line.text.split(/[;；。]|\.\s/);
    const links = [
      ...sentences.flatMap((sentence) => taskLinks(sentence, plan.items)),
      ...storyLinks(line.text, plan.items),
    ];
    for (const [later, earlier] of links) {
      for (const id of later) byId.get(id)?.needs.push(...earlier.filter((other) => other !== id));
    }
    const strangers = links.flatMap(([later]) => later).filter((id) => !byId.has(id));
    const isUnread = links.length === 0 && (line.text.match(REFERENCE) ?? []).length > (LINK.test(line.text) ? 0 : 1);
    if (strangers[0] !== undefined) {
      const problem = `this line names ${quote(strangers[0])}, which is not in the file`;
      plan.warnings.push(diagnostic('unknown-dependency', problem, 'Correct the id.', line.place));
    } else if (
      isUnread &&
      idsIn(line.text, plan.items).some((id) => byId.get(id)?.state !== 'finished') &&
      !/parallel|independent|并行/i.test(line.text)
    ) {
      const problem = "this line may state a dependency, but only the plan's own order was taken";
      plan.warnings.push(
        diagnostic('unread-dependency', problem, 'If it does, write it like `T002 depends on T001`.', line.place),
      );
    }
  }
}

export function isAboutOrder({ headings }: Line): boolean {
  return headings.some(({ depth, text }) => depth > 1 && /^\W*(task )?dependenc|^依赖/i.test(text));
}

type Link = [later: string[], earlier: string[]];

function taskLinks(sentence: string, items: Item[]): Link[] {
  const parts = sentence.split(LINK);
  const links: Link[] = [];
  for (let word = 1; word < parts.length; word += 2) {
    const [left, right] = [idsIn(parts[word - 1] ?? '', items), idsIn(parts[word + 1] ?? '', items)];
    if (left.length === 0 || right.length === 0 || HEDGED.test(parts[word - 1] ?? '')) continue;
    links.push(MEANS_NEEDS.test(parts[word] ?? '') ? [left, right] : [right, left]);
  }
  return links;
}

/** Such as `User Story 2 (P2): Depends on US1`. */
function storyLinks(text: string, items: Item[]): Link[] {
  const [, story, rest = ''] = /^\W*(?:User Story |US)(\d+)(.*)/i.exec(text) ?? [];
  if (!story) return [];
  const tasksOf = (number?: string): string[] =>
    items.filter(({ group }) => group.name === `us${number}`).map(({ id }) => id);
  return rest
    .split(/[;；。]|\.\s| - /)
    .filter((clause) => !HEDGED.test(clause))
    .flatMap((clause) => [...clause.matchAll(new RegExp(`(?:${NEEDS})(.*)`, 'gi'))])
    .flatMap(([, list = '']) => [...list.matchAll(STORY)].filter(([, other]) => other !== story))
    .map(([, other]): Link => [tasksOf(story), tasksOf(other)]);
}

function idsIn(text: string, items: Item[]): string[] {
  return [...text.matchAll(REFERENCE)].flatMap(([whole, from, to]) => {
    if (to === undefined) return whole;
    const inRange = (id: string): boolean =>
      Number.parseInt(id.slice(1), 10) >= Number(from) && Number.parseInt(id.slice(1), 10) <= Number(to);
    const ids = items.map(({ id }) => id).filter(inRange);
    return ids.length > 0 ? ids : whole;
  });
}
