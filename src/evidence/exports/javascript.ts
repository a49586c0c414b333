import { join } from 'node:path';
import ts from 'typescript';
import { locateExport } from './module-export.js';
import { openProject } from './project.js';
import type { ExportAnswer, ExportQuestion } from './question.js';

export function findJavaScriptExport({ root, file, name }: ExportQuestion): ExportAnswer {
  const fileName = join(root, file);
  const program = openProject(root, fileName, { types: [] })();
  const missing = (why: string | undefined): string => `${file} does not export ${name}: ${why}.`;
  const actual = locateExport(program, fileName, name);
  if (!('symbol' in actual)) return { line: actual.line, problem: missing(actual.problem) };

  const { line, declaration } = actual;
  if (!(actual.symbol.flags & ts.SymbolFlags.Value))
    return { line, problem: missing('it is only a type in a comment') };
  if (isOverwritten(declaration)) return { line, problem: missing('module.exports is replaced afterwards') };
  if (assignsNothing(program.getTypeChecker(), declaration)) {
    return { line, problem: missing('that name is not defined') };
  }
  return { line, found: declaration.getText().split('\n', 1).join('') };
}

function isOverwritten(declaration: ts.Declaration): boolean {
  if (!ts.isPropertyAccessExpression(declaration) || !/^(module\.)?exports$/.test(declaration.expression.getText()))
    return false;
  return declaration
    .getSourceFile()
    .statements.some(
      (statement) =>
        statement.pos >= declaration.end && /^module\.exports\s*=\s*\{(?!\s*\.\.\.)/.test(statement.getText()),
    );
}

/** As in `module.exports = { add }` or `exports.add = add`, where there is no `add`. */
function assignsNothing(checker: ts.TypeChecker, declaration: ts.Declaration): boolean {
  const value = assignedValue(declaration);
  if (!value || !ts.isIdentifier(value)) return false;
  const symbol = checker.resolveName(value.text, value, ts.SymbolFlags.Value | ts.SymbolFlags.Alias, false);
  return !symbol || checker.isUndefinedSymbol(symbol);
}

function assignedValue(node: ts.Node): ts.Node | undefined {
  if (ts.isShorthandPropertyAssignment(node)) return node.name;
  if (ts.isPropertyAssignment(node)) return node.initializer;
  if (ts.isBinaryExpression(node)) return node.right;
  return ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node)
    ? assignedValue(node.parent)
    : undefined;
}
