import type { parser } from '@lezer/python';
import type { ExportAnswer } from './question.js';

export type Node = ReturnType<typeof parser.parse>['topNode'];

export function childrenOf(node: Node): Node[] {
  const children: Node[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

export function textOf(source: string, node: Node): string {
  return source.slice(node.from, node.to);
}

/** The line on which the node starts. */
export function quoteLine(source: string, node: Node): ExportAnswer {
  const line = source.slice(0, node.from).split('\n').length;
  return { line, found: source.split('\n', line).at(-1)?.trim() };
}
