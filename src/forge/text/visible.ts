// A writer vouches for what they saw on the page. What the page does not show reaches no agent.
import type { Nodes } from 'mdast';
import { printable } from '../../common/printable.js';
import { LONGEST_TEXT, nodesOf } from './parse.js';

const UNSEEN = /[\p{Default_Ignorable_Code_Point}\p{Cf}]/u;
/** One joiner or selector is part of how an emoji, or a word of some scripts, is spelt. */
const UNSEEN_RUN = new RegExp(`${UNSEEN.source}+`, 'gu');
const SPELLING = /^(?:[\u200c\u200d]|\ufe0f\u200d?)$/;

const UNSHOWN_HTML =
  /<!--[\s\S]*?(?:-->|$)|<\?[\s\S]*?(?:\?>|$)|<!\[CDATA\[[\s\S]*?(?:\]\]>|$)|<![^>]*>?|<\/(?![a-z])[^>]*>?/gi;
const TAG = /<(\/?)([a-z][^\s/>]*)((?:"[^"]*"|'[^']*'|[^>])*)>?/gi;
/** Elements whose content a forge drops, or a browser does not draw. */
const UNSHOWN_ELEMENT =
  /^(script|style|template|title|iframe|object|noscript|noembed|noframes|svg|math|video|audio|rp)$/i;

/** All that a page can hide begins with one of these. */
const MAY_HIDE = /[<[&]|```|~~~/;
const LEFT_OUT = '(The rest of this text is left out: it is too long, or has too much markup, for Troupe to read.)';

type Edit = [from: number, to: number, text: string];

/** Markdown, less its comments, tags, titles, unused definitions and invisible characters. */
export function visible(text: string): string {
  const source = text.replace(/^\ufeff+/, '').replace(/\r\n?/g, '\n');
  let shown = '';
  let end = 0;
  for (const [from, to, replacement] of editsOf(source).sort(([a], [b]) => a - b)) {
    if (from >= end) shown += source.slice(end, from) + replacement;
    end = Math.max(end, to);
  }
  return visibleCharacters(shown + source.slice(end))
    .replace(/^\n+/, '')
    .trimEnd();
}

/** For a title, which is shown as it is typed. */
export function visibleCharacters(text: string): string {
  return printable(
    text.replace(UNSEEN_RUN, (run, at: number) => (SPELLING.test(run) && text.charCodeAt(at - 1) > 0x2ff ? run : '')),
  );
}

function editsOf(source: string): Edit[] {
  const first = source.search(MAY_HIDE);
  // Most comments need not be parsed.
  if (first < 0 && source.length <= LONGEST_TEXT) return [];
  const nodes = nodesOf(source);
  if (!nodes) return [[first < 0 ? LONGEST_TEXT : Math.min(first, LONGEST_TEXT), source.length, LEFT_OUT]];
  const used = new Set(
    nodes.flatMap((node) => (node.type === 'linkReference' || node.type === 'imageReference' ? node.identifier : [])),
  );
  return nodes.flatMap((node): Edit[] => {
    const [from, to] = rangeOf(node);
    const written = source.slice(from, to);
    switch (node.type) {
      case 'html':
        return htmlEdits(source, from, to);
      case 'definition':
        return [[from, to, used.delete(node.identifier) ? `[${node.identifier}]: ${address(node.url)}` : '']];
      case 'image':
        return [[from, to, `![](${address(node.url)})`]];
      case 'imageReference':
        return [[from, to, '(an image)']];
      case 'link': {
        const last = node.children.at(-1);
        if (!last) return [[from, to, '']];
        return written.startsWith('[') ? [[rangeOf(last)[1], to, `](${address(node.url)})`]] : [];
      }
      case 'code':
        return matches(written, from, /(?<=^(?:`{3,}(?!`)|~{3,}(?!~)) ?[\w+#-]{0,12})(?![\w+#`~-]).+/g);
      case 'paragraph':
        return isUnusedFootnote(written, source) ? [[from, to, '']] : [];
      case 'text':
        return unseenEntities(written, from);
      default:
        return [];
    }
  });
}

function htmlEdits(source: string, from: number, to: number): Edit[] {
  const html = source.slice(from, to);
  const tags = [...html.matchAll(TAG)].map(({ index, 0: tag, 1: slash, 2: name = '', 3: attributes = '' }): Edit => {
    const [start, end] = [from + index, from + index + tag.length];
    if (!slash && (UNSHOWN_ELEMENT.test(name) || /\shidden\b|display\s*:\s*none/i.test(attributes))) {
      const length = source.slice(end).search(new RegExp(`</${name.replace(/\W/g, '.')}`, 'i'));
      return [start, length < 0 ? source.length : end + length, ''];
    }
    const target = /\s(?:src|href)=["']?([^\s"']+)/i.exec(attributes)?.[1];
    if (target) return [start, end, `(${address(target)}) `];
    // As in List<String>, whose author forgot the backticks.
    const isType = /^<[A-Z]\w{0,19}>$/.test(tag) && /\w/.test(source.charAt(start - 1));
    return [start, end, isType ? tag : /^(br|p|li|tr)$/i.test(name) ? '\n' : /^t[dh]$/i.test(name) ? ' ' : ''];
  });
  return [...matches(html, from, UNSHOWN_HTML), ...tags, ...unseenEntities(html, from)];
}

function unseenEntities(text: string, from: number): Edit[] {
  return [...text.matchAll(/&#(x[\da-f]{1,6}|\d{1,7});/gi)].flatMap(({ index, 0: entity, 1: number }): Edit[] => {
    const point = Math.min(Number(`0${number}`), 0x10ffff);
    return UNSEEN.test(String.fromCodePoint(point)) ? [[from + index, from + index + entity.length, '']] : [];
  });
}

function isUnusedFootnote(paragraph: string, source: string): boolean {
  const label = /^(\[\^[^\]\s]+\]):/.exec(paragraph)?.[1];
  return label !== undefined && source.indexOf(label) === source.lastIndexOf(label);
}

function matches(text: string, from: number, pattern: RegExp): Edit[] {
  return [...text.matchAll(pattern)].map(({ index, 0: found }) => [from + index, from + index + found.length, '']);
}

/** A reader sees it by pointing at the link. It is kept to one word, so that no sentence passes for one. */
function address(url: string): string {
  return url.split(/\s/, 1)[0] ?? '';
}

function rangeOf({ position }: Nodes): [from: number, to: number] {
  return [position?.start.offset ?? 0, position?.end.offset ?? 0];
}
