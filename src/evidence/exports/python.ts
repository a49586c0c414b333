import { dirname, join, relative } from 'node:path';
import { parser } from '@lezer/python';
import { isFile, readSource } from './files.js';
import { childrenOf, type Node, quoteLine, textOf } from './lezer.js';
import type { ExportAnswer, ExportQuestion } from './question.js';

interface Module {
  root: string;
  path: string;
  source: string;
}

const TRANSPARENT = ['DecoratedStatement', 'StatementGroup', 'IfStatement', 'TryStatement', 'WithStatement', 'Body'];
const NOT_ON_IMPORT = /^if\s+(__name__\s*==\s*["']__main__["']|(\w+\.)?TYPE_CHECKING|False)\s*:$/;

export function findPythonExport({ root, file, name }: ExportQuestion): ExportAnswer {
  const path = join(root, file);
  const module = { root, path, source: readSource(path) };
  const statements = statementsOf(module);
  const binding = findBinding(module, statements, name, new Set());
  if (!binding) return { line: null, problem: `${file} does not define ${name} at its top level.` };
  const seen = quoteLine(module.source, binding);
  const listed = listedInAll(module.source, statements);
  return !listed || listed.includes(name) ? seen : { ...seen, problem: `${file} leaves ${name} out of its __all__.` };
}

function statementsOf({ source }: Module): Node[] {
  const flatten = (parent: Node): Node[] =>
    childrenOf(parent).flatMap((node) => {
      if (node.name === 'Body' && NOT_ON_IMPORT.test(source.slice(parent.from, node.from + 1))) return [];
      return TRANSPARENT.includes(node.name) ? flatten(node) : [node];
    });
  return flatten(parser.parse(source).topNode);
}

function findBinding(module: Module, statements: Node[], name: string, visited: Set<string>): Node | undefined {
  const last = statements.findLast((statement) =>
    statement.name === 'ImportStatement'
      ? importsDefinition(module, statement, name, visited)
      : targetsOf(statement).some((target) => textOf(module.source, target) === name),
  );
  return last?.name === 'DeleteStatement' ? undefined : last;
}

function targetsOf(statement: Node): Node[] {
  if (statement.name === 'DeleteStatement') return statement.getChildren('VariableName');
  if (/^(Function|Class|Type)Definition$/.test(statement.name))
    return statement.getChildren('VariableName').slice(0, 1);
  if (statement.name !== 'AssignStatement') return [];
  const unpack = (node: Node): Node[] =>
    /^(Tuple|Array)Expression$/.test(node.name) ? childrenOf(node).flatMap(unpack) : [node];
  const equals = statement.getChildren('AssignOp').at(-1)?.from ?? 0;
  return childrenOf(statement)
    .filter((node) => node.from < equals)
    .flatMap(unpack);
}

/** A `from` import passes a name on only if it leads to a definition in the repository. */
function importsDefinition(module: Module, statement: Node, name: string, visited: Set<string>): boolean {
  const text = textOf(module.source, statement).replace(/#.*|[()\\]/g, ' ');
  const [, dots = '', dotted = '', list = ''] = /^from\s*(\.*)(\S*)\s+import\s*(.*)$/s.exec(text) ?? [];
  const entries = list.split(',').map((entry) => entry.trim().split(/\s+as\s+/));
  const original = list.trim() === '*' ? name : entries.find((entry) => entry.at(-1) === name)?.[0];
  const path = original && resolveImport(module, dots.length, dotted);
  if (!original || !path || visited.has(`${path}:${original}`)) return false;
  visited.add(`${path}:${original}`);
  const imported = { root: module.root, path, source: readSource(path) };
  return findBinding(imported, statementsOf(imported), original, visited) !== undefined;
}

function resolveImport({ root, path }: Module, dots: number, dotted: string): string | undefined {
  const folders = relative(root, dirname(path)).split('/');
  const ancestors = folders.map((_, up) => join(root, ...folders.slice(0, folders.length - up))).concat(root);
  return (dots > 0 ? ancestors.slice(dots - 1, dots) : ancestors)
    .map((folder) => join(folder, ...dotted.split('.')))
    .flatMap((stem) => [join(stem, '__init__.py'), `${stem}.py`])
    .find(isFile);
}

/** Undefined where there is no `__all__`, or it is computed. */
function listedInAll(source: string, statements: Node[]): string[] | undefined {
  const texts = statements.map((node) => textOf(source, node)).filter((text) => /^__all__\b/.test(text));
  const values = texts.map((text) => text.replace(/#.*/g, '').replace(/^__all__(\.\w+|[^=]*=)/, ''));
  const quoted = /["']([^"']*)["']/g;
  if (values.length === 0 || values.some((value) => /\w/.test(value.replace(quoted, '')))) return undefined;
  return [...values.join().matchAll(quoted)].flatMap((match) => match[1] ?? []);
}
