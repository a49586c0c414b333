import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';

export interface Heading {
  depth: number;
  text: string;
}

/** By line number. */
export interface Blocks {
  /** Lines of code fences and comments. */
  hidden: Set<number>;
  headingAt: Map<number, Heading>;
  /** The last line of the list item that starts on a line. */
  itemEnd: Map<number, number>;
  codeBlocks: { text: string; offset: number }[];
}

const PIECE = 4096;
const LONGEST_HEADING = 500;
// The parser is quadratic in these too, and only a heading's words need them.
const WITHOUT_INLINES = {
  extensions: [{ disable: { null: ['attention', 'labelStartImage', 'labelStartLink', 'labelEnd'] } }],
};

/** The parser is quadratic in a list's length, so it is given pieces that are cut between top-level items. */
export function blocksOf(text: string): Blocks {
  const blocks: Blocks = { hidden: new Set(), headingAt: new Map(), itemEnd: new Map(), codeBlocks: [] };
  const itemStart = /^([-*+]|\d+[.)]) /gm;
  let [offset, linesBefore, size] = [0, 0, PIECE];
  while (offset < text.length) {
    itemStart.lastIndex = offset + size;
    const end = itemStart.exec(text)?.index ?? text.length;
    const piece = text.slice(offset, end);
    const tree = fromMarkdown(piece, WITHOUT_INLINES);
    const last = tree.children.at(-1)?.type;
    if (end < text.length && (last === 'code' || last === 'html')) {
      // The cut may be inside that block.
      size = 2 * piece.length;
      continue;
    }
    collect(tree, piece, { offset, linesBefore }, blocks);
    [offset, linesBefore, size] = [end, linesBefore + piece.split('\n').length - 1, PIECE];
  }
  return blocks;
}

function collect(tree: Nodes, piece: string, from: { offset: number; linesBefore: number }, blocks: Blocks): void {
  const stack = [tree];
  for (let node = stack.pop(); node?.position; node = stack.pop()) {
    const { start, end } = node.position;
    const [first, last, offset] = [start.line + from.linesBefore, end.line + from.linesBefore, start.offset ?? 0];
    // Code that is merely indented is more likely a task that was indented too far.
    const isFence = node.type === 'code' && /^ {0,3}(```|~~~)/.test(piece.slice(offset, offset + 6));
    if (isFence || (node.type === 'html' && node.value.trimStart().startsWith('<!--'))) {
      // A block that is never closed ends at the start of the next line.
      for (let line = first; line <= (end.column === 1 ? last - 1 : last); line++) blocks.hidden.add(line);
    }
    if (node.type === 'code') blocks.codeBlocks.push({ text: node.value, offset: from.offset + offset });
    if (node.type === 'listItem') blocks.itemEnd.set(first, last);
    if (node.type === 'heading') {
      const source = piece.slice(offset, end.offset).slice(0, LONGEST_HEADING);
      blocks.headingAt.set(first, { depth: node.depth, text: wordsIn(fromMarkdown(source)) });
    }
    if (node.type === 'root' || node.type === 'list' || node.type === 'listItem' || node.type === 'blockquote') {
      for (const child of node.children.toReversed()) stack.push(child);
    }
  }
}

function wordsIn(node: Nodes): string {
  return 'children' in node ? node.children.map(wordsIn).join('') : 'value' in node ? node.value : '';
}
