// The parser's time grows with the square of some kinds of Markdown, and anybody can write an issue.
import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';

/** What GitHub allows. Gitea allows more. */
export const LONGEST_TEXT = 65_536;
const MOST_LINES = 3000;
/** Markers of list items and quotations: in all, and on one line. */
const MOST_MARKERS = 2000;
const MOST_NESTED = 12;
/** Each sign that opens something may send the parser to the end of its paragraph. */
const MOST_SCANNED = 1_000_000;

const MARKERS = /^(?:[ \t]*(?:>|(?:[-*+]|\d{1,9}[.)])(?![^ \t\n])))+/gm;
const OPENING = /[<[\]\\&]|`+/g;
/** Emphasis hides nothing. */
const UNREAD = ['attention'];
const INLINE = [
  ...UNREAD,
  ...['autolink', 'characterEscape', 'characterReference', 'codeText', 'hardBreakEscape', 'htmlText'],
  ...['labelEnd', 'labelStartImage', 'labelStartLink'],
];

/** Every node, with emphasis left as text. Undefined for a text that would take long to parse. */
export function nodesOf(source: string): Nodes[] | undefined {
  if (source.length > LONGEST_TEXT || source.split('\n').length > MOST_LINES) return undefined;
  const depths = (source.match(MARKERS) ?? []).map((lead) => lead.replace(/[\s\d]/g, '').length);
  if (sum(depths) > MOST_MARKERS || depths.some((depth) => depth > MOST_NESTED)) return undefined;
  // The blocks alone are quick to find, and a log in a fence then counts for nothing.
  const scanned = parsed(source, INLINE).map((node) =>
    node.type === 'text' ? node.value.length * (node.value.match(OPENING)?.length ?? 0) : 0,
  );
  return sum(scanned) > MOST_SCANNED ? undefined : parsed(source, UNREAD);
}

function parsed(source: string, without: string[]): Nodes[] {
  const nodes: Nodes[] = [fromMarkdown(source, { extensions: [{ disable: { null: without } }] })];
  for (const node of nodes) if ('children' in node) for (const child of node.children) nodes.push(child);
  return nodes;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
