// Agents' text, made to stay text on a forge. It is written anew in a small part of Markdown that every forge reads
// alike, and what a forge would act on gets a break of no width. Code is left fit to be copied, as forges pass it over.
import { printable, printableLine } from '../../common/printable.js';
import { code, codeCell, fenced, plain } from '../../contract/manifest/markup.js';

export const BREAK = '\u200b';

const SIGNS = [
  /(?<![a-z\d])@(?=[^\s\u200b])/,
  /[#!](?=\d)/,
  /gh-(?=\d)/,
  /\/(?:issues|pulls?|discussions)\/(?=\d)/,
  // Gitea makes a link or an image of [[this]].
  /\[(?=\[)/,
];
const SIGN = new RegExp(SIGNS.map(({ source }) => source).join('|'), 'gi');

/** These count in code too: bots read a comment raw, and so does a forge once a squash has made it a commit message. */
const RAW_SIGNS = [
  /(?:clos|fix|resolv|reopen|implement)\w{0,4}[:\s]{0,9}(?:\S{0,300}?(?:[#!]|gh-|\/(?:issues|pulls?)\/))(?=\d)/,
  /^[ \t]*\/(?=[a-z][\w-]*(?:\s|$))/,
  /<!--\s?(?=troupe)/,
  /\[(?=(?:skip|no)[ -](?:ci|actions)\]|(?:ci|actions)[ -]skip\])/,
];
const RAW_SIGN = new RegExp(RAW_SIGNS.map(({ source }) => source).join('|'), 'gim');

/** Code, an address, or bold words. */
const SPAN =
  /(?<!`)(`{1,4})(?!`)(.{1,2000}?)(?<!`)\1(?!`)|((?:[a-z]{1,12}:\/\/|www\.)(?:[^\s`<>]*[^\s`<>.,;:!?)\]'"*])?)|(?<!\S)\*\*([\p{L}\p{N}`][^*]{0,300})\*\*(?![\w/])/gisu;

const FENCE = /^( *)(`{3,}(?=[^`]*$)|~{3,}) *(\S*)/;
const LEAD = /^( *)((?:[-*+]|\d{1,9}[.)]|>) )? */;
/** Others are drawn, as `mermaid` is, or applied, as `suggestion` is. */
const LANGUAGE = /^(diff|[jt]sx?|(java|type)script|json|ya?ml|toml|(ba)?sh|py(thon)?|go|rust|java|c|cpp|css|html|sql)$/;

/** For where no Markdown is read: a title, or a line of a commit message. */
export function inertTitle(text: string): string {
  return brokenRaw(printableLine(text).replace(SIGN, `$&${BREAK}`));
}

/** As Markdown that keeps its paragraphs, lists, code and bold words. */
export function inert(text: string): string {
  const lines = printable(text).split('\n');
  const written: string[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    const [, indent = '', fence, language = ''] = FENCE.exec(line) ?? [];
    if (!fence) {
      written.push(proseLine(line));
      continue;
    }
    const closing = new RegExp(`^ {0,${indent.length + 3}}${fence}${fence[0]}*\\s*$`);
    const margin = new RegExp(`^ {0,${indent.length}}`);
    const block: string[] = [];
    while (++at < lines.length && !closing.test(lines[at] ?? '')) block.push((lines[at] ?? '').replace(margin, ''));
    written.push(inertBlock(block.join('\n'), language));
  }
  return written.join('\n').trim();
}

/** As Markdown on one line. */
export function inertLine(text: string): string {
  return inline(text, inertCode);
}

export function inertCell(text: string): string {
  return inline(text, (span) => codeCell(brokenRaw(span)));
}

export function inertCode(text: string): string {
  return code(brokenRaw(printableLine(text)));
}

export function inertBlock(text: string, language = ''): string {
  return fenced(brokenRaw(printable(text)), LANGUAGE.test(language) ? language : '');
}

function brokenRaw(text: string): string {
  return text.replace(RAW_SIGN, `$&${BREAK}`);
}

function proseLine(line: string): string {
  const heading = /^ {0,3}#{1,6} +(\S.*)/s.exec(line)?.[1];
  if (heading) return `**${inertLine(heading)}**`;
  const whole = line.replaceAll('\t', '  ').trimEnd();
  const [lead = '', indent = '', marker = ''] = LEAD.exec(whole) ?? [];
  return indent.slice(0, marker ? 8 : 3) + marker + inertLine(whole.slice(lead.length));
}

function inline(text: string, asCode: (span: string) => string): string {
  const line = printableLine(text).trim();
  const words = (from: number, to?: number): string => plain(inertTitle(line.slice(from, to)));
  let written = '';
  let end = 0;
  for (const { index, 0: whole, 2: span, 3: address, 4: bold } of line.matchAll(SPAN)) {
    written += words(end, index);
    end = index + whole.length;
    // What touches a backtick may be read together with it, which would open the code.
    const gap = /[^\s("]/.test(line.charAt(index - 1)) ? BREAK : '';
    written += bold ? `**${inline(bold, asCode)}**` : gap + asCode(address ?? unpadded(span ?? ''));
  }
  // At a line's start these begin a list, a rule, a table, a definition or a formula.
  return (written + words(end)).replace(/^(?=[-+=:]|\\\[|\d+[.)](\s|$))/, BREAK);
}

function unpadded(span: string): string {
  return /^ .*\S.* $/s.test(span) ? span.slice(1, -1) : span;
}
