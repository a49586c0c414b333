// Users' text, made to stay text in Markdown and Mermaid.
import { printable, printableLine } from '../../common/printable.js';

/** On one line, and safe in a table's cell. */
export function plain(text: string): string {
  return printableLine(text).replace(/[\\`*[\]<>|&~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^#/gu, '\\$&');
}

export function code(text: string): string {
  const line = printableLine(text);
  const ticks = '`'.repeat(longestTicks(line) + 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

export function codeCell(text: string): string {
  return code(text).replace(/\\*\|/g, (pipe) => `${pipe.slice(0, -1).repeat(2)}\\|`);
}

export function fenced(text: string, language = ''): string {
  const fence = '`'.repeat(Math.max(3, longestTicks(text) + 1));
  return `${fence}${language}\n${printable(text)}\n${fence}`;
}

export function mermaidLabel(text: string): string {
  return `"${printableLine(text).replace(/[^\p{L}\p{N} ._/-]/gu, (mark) => `#${mark.codePointAt(0)};`)}"`;
}

/** The cells are Markdown already. Empty where there are no rows. */
export function table(head: readonly string[], rows: string[][]): string {
  if (rows.length === 0) return '';
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export function bullets(items: string[]): string {
  return items.map((item) => `- ${item.replaceAll('\n', '\n  ')}`).join('\n');
}

/** Empty where there is nothing to say. */
export function section(title: string, ...parts: string[]): string {
  return parts.some(Boolean) ? paragraphs(`## ${title}`, ...parts) : '';
}

export function paragraphs(...parts: string[]): string {
  return parts.filter(Boolean).join('\n\n');
}

function longestTicks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

/** Somebody's words, set off so that a heading in them is not taken for the page's own. */
export function quoted(text: string): string {
  return text.trim().replace(/^/gm, '> ');
}
