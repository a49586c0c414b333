// A Markdown plan as lines of prose and checkboxes, each under its headings.

import { type Diagnostic, diagnostic, type Place } from '../diagnostic.js';
import { quote, refusal, startOf } from '../source/source.js';
import { placer } from '../source/text.js';
import { blocksOf, type Heading } from './markdown-blocks.js';
import { type Item, type PlanFile, refuseIfTooMany } from './plan.js';

export interface Line {
  /** Without its bullet and box. */
  text: string;
  place: Place;
  /** The outermost first. A heading's own line ends with itself. */
  headings: Heading[];
  kind: 'heading' | 'bullet' | 'prose';
  /** What is in its checkbox, if it has one. */
  box?: string;
  /** For a checkbox, the further lines of its list item, up to the next task. */
  details: string[];
}

export interface Outline {
  title?: string;
  lines: Line[];
  codeBlocks: { text: string; place: Place }[];
}

const START = /^[\s>]*(#{1,6}\s+)?([-*+•–](?:\s+|(?=\[))|\d+[.)]\s+(?=\[))?(?:\[( *[^\]\sPp]? *)\](?!\())?\s*/;
const TOO_DEEP = /^[ \t]*(?:(?:>|[-*+][ \t]|\d{1,9}[.)][ \t])[ \t]*){65}/m;

/** `isTask` tells a task's checkbox from one that is only a detail of the task above it. */
export function outlineOf({ text: typed, file }: PlanFile, isTask: (text: string) => boolean): Outline {
  // To Markdown, a bullet that a no-break space follows is only more of the line above.
  const text = typed.replace(/\p{Zs}/gu, ' ');
  refuseIfTooMany(text.match(/^[ \t]*[-*+] \[ \]\*? (T\d|\d)/gm)?.length ?? 0, startOf(file));
  const place = placer(text, file);
  const deep = text.search(TOO_DEEP);
  if (deep >= 0)
    throw refusal('too-large', 'lists or quotes are nested more than 64 deep', 'Shorten this line.', place(deep));
  const { hidden, headingAt, itemEnd, codeBlocks } = blocksOf(text);
  const lines: Line[] = [];
  let headings: Heading[] = [];
  let task: { line: Line; end: number; indent: number } | undefined;
  let offset = 0;
  for (const [index, raw] of text.split('\n').entries()) {
    const number = index + 1;
    const [prefix = '', , bullet, box] = START.exec(raw) ?? [];
    const rest = raw.slice(prefix.length).trim();
    const indent = raw.length - raw.trimStart().length;
    const heading = headingAt.get(number);
    const startsTask = !hidden.has(number) && box !== undefined && isTask(rest);
    if (heading) headings = [...headings.filter(({ depth }) => depth < heading.depth), heading];
    if (task && number <= task.end && !startsTask) {
      task.line.details.push(raw.slice(Math.min(indent, task.indent + 2)).trimEnd());
    } else if (!hidden.has(number) && (rest !== '' || box !== undefined)) {
      const kind = heading ? 'heading' : bullet ? 'bullet' : 'prose';
      const line: Line = {
        text: rest,
        place: place(offset + indent, offset + raw.length),
        headings,
        kind,
        box: box?.trim(),
        details: [],
      };
      lines.push(line);
      task = startsTask ? { line, end: itemEnd.get(number) ?? number, indent } : undefined;
    }
    offset += raw.length + 1;
  }
  const title = [...headingAt.values()].find(({ depth }) => depth === 1)?.text;
  return { title, lines, codeBlocks: codeBlocks.map((block) => ({ text: block.text, place: place(block.offset) })) };
}

export function stateOf(box: string | undefined): Item['state'] {
  return /^[x✓✔√✅]$/iu.test(box ?? '') ? 'finished' : 'open';
}

export function unreadable(line: Line, example: string): Diagnostic {
  const problem = `this looks like a task, but cannot be read as one: ${quote(line.text)}`;
  return diagnostic('unreadable-task', problem, `Write it like \`${example}\`, or make it plain text.`, line.place);
}

/** An open checkbox with no id is a fault among tasks. Elsewhere it is a checklist, and gets a warning. */
export function strayBoxes(
  lines: Line[],
  tasks: Line[],
  example: string,
): { errors: Diagnostic[]; warnings: Diagnostic[] } {
  const known = new Set(tasks);
  const taskSections = new Set(tasks.map(({ headings }) => headings.at(-1)));
  const strays = lines.filter((line) => line.box !== undefined && stateOf(line.box) === 'open' && !known.has(line));
  const isAmongTasks = ({ headings }: Line): boolean => taskSections.has(headings.at(-1));
  return {
    errors: strays.filter(isAmongTasks).map((line) => unreadable(line, example)),
    warnings: strays
      .filter((line) => !isAmongTasks(line))
      .map(({ text, place }) =>
        diagnostic(
          'not-imported',
          `the checkbox ${quote(text)} has no id, so it is not imported`,
          `If it is a task, write it like \`${example}\`.`,
          place,
        ),
      ),
  };
}
