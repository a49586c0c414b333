// Puts the parts of a pull request's text under the headings of the repository's template, and keeps all else of it.
import type { RootContent } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { paragraphs } from '../../contract/manifest/markup.js';
import { BREAK } from '../../forge/text/inert.js';
import { nodesOf } from '../../forge/text/parse.js';
import { visible } from '../../forge/text/visible.js';

const HEADINGS = {
  goal: 'Goal',
  changes: 'What changed',
  assumptions: 'Assumptions',
  cautions: 'Cautions',
  evidence: 'Evidence',
};
type Name = keyof typeof HEADINGS;
/** As Markdown. `title` fills a summary for which nothing else is left. */
export type Parts = Record<Name | 'title', string>;
type Slot = Name | 'summary' | 'issue';

/** The first that matches a heading counts. Those with no slot ask for what only a person can say. */
const SLOTS: [Slot | undefined, RegExp][] = [
  [
    undefined,
    /check ?list|\b(types?|kind)\b|screenshot|release note|change ?log|breaking|user.facing|docum|licen[sc]e|\b(jira|trac)\b/,
  ],
  ['evidence', /\btest|verif(y|ie|ication)|evidence|validat|\bqa\b/],
  ['summary', /summary|descri|overview|\bwhat\b.*\bwhy\b/],
  ['issue', /\bissues?\b|ticket|^(closes|fixes)\b/],
  ['assumptions', /assum/],
  ['cautions', /risk|caution|caveat|concern|limitation|\bnotes?\b|additional|anything else|other (comment|info)/],
  ['goal', /\bwhy\b|motivation|context|goal|purpose|problem|background|rationale|(current|old) behavio/],
  ['changes', /\bwhat\b|\bchange|solution|approach|implementation|new behavio|^(how|details?)$/],
];

/** The first of these that a template has takes the parts that have no section of their own. */
const MAIN = ['summary', 'changes', 'goal'] as const;

/** A longer one would leave no room for the evidence. */
const LONGEST_TEMPLATE = 16_000;

const KEYWORD = String.raw`\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\b[*_]*:?[*_]* *`;
const BLANK = String.raw`(?:# ?(?:\([^)\n]*\)|<[^>\n]*>|\[[^\]\n]*\]|\{[^}\n]*\}+|[\w?.…-]*)|<!--[^>\n]*-->|)`;
/** A line that only waits for an issue's number, or has an example of one. */
const CLOSING_LINE = new RegExp(
  String.raw`^([-*+] +)?[*_]*${KEYWORD}(?=#|<!--|$)${BLANK}[ .]*(?:<!--[^>\n]*-->)? *$\n?`,
  'gim',
);
const CLOSING_BLANK = new RegExp(String.raw`${KEYWORD}#(?: ?\([^)\n]*\)|\.{3}|(?= |$|\.))`, 'gim');
const CLOSING_EXAMPLE = new RegExp(String.raw`${KEYWORD}[\w./-]*#(?=\d)`, 'gi');

const EMPTY_ITEM = /^ {0,3}(?:[-*+]|\d\.) *(?:\n|$)/gm;
/** Such as "Changes proposed:", with a list that is yet to be written. */
const EMPTY_LIST = /^(\w[^\n]{0,80}): *\n+(?: {0,3}(?:[-*+]|\d\.) *(?:\n|$))+/gm;
/** A line that the author is meant to write over. */
const PROMPT =
  /(?<=^|\n\n)(?:(?:please )?(?:describe|explain|provide|summari[sz]e|include a)\b[^\n<]*|[^\n<]*\[replace me\][^\n<]*)(?:\n\n|$)/gi;

interface Section {
  heading: string;
  rest: string;
  slot?: Slot;
}

export function fillTemplate(template: string, parts: Parts, closes?: number): string {
  const text = withoutClosings(tidy(template)).replace(EMPTY_LIST, (list, lead: string) =>
    MAIN.some((slot) => slot === slotOf(lead)) ? '' : list,
  );
  const sections = sectionsOf(text);
  const has = (slot: Slot): boolean => sections.some((section) => section.slot === slot);
  const main = MAIN.find(has);
  const names = (Object.keys(HEADINGS) as Name[]).filter((name) => parts[name]);
  const homeOf = (name: Name): Slot | undefined => {
    if (has(name)) return name;
    if (name === 'assumptions' && has('cautions')) return 'cautions';
    return name === 'evidence' ? undefined : main;
  };
  const closing = closes === undefined ? '' : `Closes #${closes}`;
  const fill = (slot: Slot): string => {
    if (slot === 'issue') return closing;
    const here = names.filter((name) => homeOf(name) === slot);
    const texts = here.map((name) =>
      paragraphs(here.length > 1 || name !== slot ? `**${HEADINGS[name]}**` : '', parts[name]),
    );
    return paragraphs(...texts) || (slot === 'summary' ? parts.title : '');
  };
  const own = (name: Name): string => (homeOf(name) ? '' : paragraphs(`## ${HEADINGS[name]}`, parts[name]));
  // What follows a comment or a fence that the template leaves open would not be shown.
  const isOpen = fromMarkdown(`${text}\n\nend`).children.at(-1)?.type !== 'paragraph';
  const before = paragraphs(...names.filter((name) => name !== 'evidence' || isOpen).map(own));
  return paragraphs(
    has('issue') ? '' : closing,
    before,
    // Without a rule, the template would read as a part of the section above it.
    before && visible(text) ? '---' : '',
    ...sections.flatMap(({ heading, rest, slot }) => {
      const filling = slot ? fill(slot) : '';
      return [heading, filling, filling ? withoutBlanks(rest) : rest];
    }),
    isOpen ? '' : own('evidence'),
  );
}

function tidy(template: string): string {
  if (template.length > LONGEST_TEMPLATE || !nodesOf(template)) return '';
  return template
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n')
    .replace(/^\s*-{3,} *\n(?=[\w-]+:)[\s\S]*?\n-{3,} *(?:\n|$)/, '');
}

function withoutClosings(text: string): string {
  return text.replace(CLOSING_LINE, '').replace(CLOSING_BLANK, '').replace(CLOSING_EXAMPLE, `$&${BREAK}`);
}

function withoutBlanks(rest: string): string {
  return rest.replace(EMPTY_ITEM, '').replace(/^\n+/, '').replace(PROMPT, '').trimEnd();
}

function slotOf(heading: string): Slot | undefined {
  const words = heading
    .replace(/<!--.*?-->|[^\p{L}\s]/gu, ' ')
    .trim()
    .toLowerCase();
  return SLOTS.find(([, pattern]) => pattern.test(words))?.[0];
}

/** The first has no heading. Only the first section of a kind has its slot. */
function sectionsOf(text: string): Section[] {
  const headings = fromMarkdown(text).children.flatMap((node) => headingIn(node, text) ?? []);
  const trimmed = (from: number, to?: number): string =>
    text
      .slice(from, to)
      .replace(/^\s*\n/, '')
      .trimEnd();
  const taken = new Set<Slot | undefined>();
  return [
    { heading: '', rest: trimmed(0, headings[0]?.from) },
    ...headings.map(({ from, to }, at): Section => {
      const heading = text.slice(from, to);
      const slot = slotOf(heading);
      const isFirst = !taken.has(slot);
      taken.add(slot);
      return { heading, rest: trimmed(to, headings[at + 1]?.from), slot: isFirst ? slot : undefined };
    }),
  ];
}

/** Many templates have a line in bold for a heading. */
function headingIn({ type, position }: RootContent, text: string): { from: number; to: number } | undefined {
  const [from, to] = [position?.start.offset ?? 0, position?.end.offset ?? 0];
  if (type === 'heading') return { from, to };
  const bold =
    type === 'paragraph' &&
    /^(\*{1,2}|__)[^*\n]{1,80}\1(?: [*_]?\([^\n]*\)[*_]?)?[:?]? *(?=\n|$)/.exec(text.slice(from, to));
  return bold ? { from, to: from + bold[0].length } : undefined;
}
