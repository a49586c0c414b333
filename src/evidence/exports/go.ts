import { join } from 'node:path';
import { parser } from '@lezer/go';
import { readSource } from './files.js';
import { childrenOf, type Node, quoteLine, textOf } from './lezer.js';
import type { ExportAnswer, ExportQuestion } from './question.js';

/** A method is named `Type.Method`, or by its own name if its signature has a receiver. */
export function findGoExport({ root, file, name, signature = '' }: ExportQuestion): ExportAnswer {
  const source = readSource(join(root, file));
  const receiver = receiverIn(signature);
  const wanted = receiver && !name.includes('.') ? `${receiver}.${name}` : name;
  const definition = childrenOf(parser.parse(source).topNode)
    .flatMap(definedNames)
    .find((node) => qualifiedName(source, node) === wanted);
  if (!definition) return { line: null, problem: `${file} does not define ${wanted} at its top level.` };
  const seen = quoteLine(source, definition);
  if (/^\p{Lu}/u.test(textOf(source, definition))) return seen;
  return { ...seen, problem: `${file} does not export ${name}: Go exports only names that start with a capital.` };
}

function definedNames(node: Node): Node[] {
  if (node.name === 'MethodDecl') return node.getChildren('FieldName');
  if (/^(FunctionDecl|(Type|Const|Var)Spec)$/.test(node.name)) return node.getChildren('DefName');
  return /^((Type|Const|Var)Decl|SpecList)$/.test(node.name) ? childrenOf(node).flatMap(definedNames) : [];
}

function qualifiedName(source: string, node: Node): string {
  const name = textOf(source, node);
  return node.parent?.name === 'MethodDecl' ? `${receiverIn(textOf(source, node.parent))}.${name}` : name;
}

function receiverIn(declaration: string): string | undefined {
  return /^\s*func\s*\((?:\w+\s+|\w*\s*\*\s*)?([\p{L}\d_]+)(?:\[[^\]]*\])?\s*\)\s*\p{L}[\p{L}\d_]*\s*\(/u.exec(
    declaration,
  )?.[1];
}
