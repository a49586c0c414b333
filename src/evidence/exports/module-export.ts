import ts from 'typescript';
import { nameSome } from '../../common/caps.js';
import type { ExportAnswer } from './question.js';
import { lineAt, print, writtenType } from './syntax.js';

export interface ModuleExport {
  /** What is exported in the end, after every re-export. */
  symbol: ts.Symbol;
  declaration: ts.Declaration;
  /** False for a type, and for a value that is exported with `export type`. */
  isValue: boolean;
  /** The line in the module that was asked, wherever the declaration is. */
  line: number | null;
  /** Every name that the module exports. */
  siblings: string[];
}

/** What a TypeScript or JavaScript module exports under `name`, or why there is nothing. */
export function locateExport(program: ts.Program, fileName: string, name: string): ModuleExport | ExportAnswer {
  const file = program.getSourceFile(fileName);
  if (!file) return { line: null, problem: 'it cannot be read' };
  const [error] = program.getSyntacticDiagnostics(file);
  if (error) {
    const message = ts.flattenDiagnosticMessageText(error.messageText, ' ').replace(/\.$/, '');
    return { line: lineAt(file, error.start), problem: `it has a syntax error: ${message}` };
  }

  const checker = program.getTypeChecker();
  const { all, values } = exportsOf(checker, file);
  const exported = all.get(name);
  const siblings = [...all.keys()];
  if (!exported) return { line: null, problem: `it exports ${nameSome(siblings, 12) || 'nothing'}` };

  const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
  const declaration = symbol.valueDeclaration ?? symbol.declarations?.[0];
  const here = [declaration, ...(exported.declarations ?? [])].find((node) => node?.getSourceFile() === file);
  const mention = here ?? starExporting(checker, file, name);
  const line = mention ? lineAt(file, mention.getStart()) : null;
  if (!declaration) return { line, problem: 'that name is not defined' };
  return { symbol, declaration, isValue: values.has(name), line, siblings };
}

/** The export as a person would declare it. */
export function describeExport(checker: ts.TypeChecker, name: string, { symbol, declaration }: ModuleExport): string {
  if (!(symbol.flags & ts.SymbolFlags.Value) || ts.isEnumDeclaration(declaration)) {
    return print(declaration).replace(/^export /, '');
  }
  const show = (type: ts.Type): string =>
    checker.typeToString(
      type,
      undefined,
      ts.TypeFormatFlags.NoTruncation | ts.TypeFormatFlags.UseAliasDefinedOutsideCurrentScope,
    );
  const type = checker.getTypeOfSymbol(symbol);
  if (!ts.isClassLike(declaration)) return `${name}: ${writtenType(symbol.declarations) ?? show(type)}`;
  const constructors = type.getConstructSignatures().map((each) => `new ${checker.signatureToString(each)}`);
  const members = checker
    .getPropertiesOfType(checker.getDeclaredTypeOfSymbol(symbol))
    .filter(isPublic)
    .map((member) => `${member.name}: ${show(checker.getTypeOfSymbol(member))}`);
  return `class ${name} { ${[...constructors, ...members].join('; ')} }`;
}

function isPublic({ name, valueDeclaration }: ts.Symbol): boolean {
  const flags = valueDeclaration ? ts.getCombinedModifierFlags(valueDeclaration) : 0;
  return !name.startsWith('#') && !(flags & ts.ModifierFlags.NonPublicAccessibilityModifier);
}

function exportsOf(checker: ts.TypeChecker, file: ts.SourceFile): { all: Map<string, ts.Symbol>; values: Set<string> } {
  // The checker gives the symbol of an ES module only; that of a CommonJS module hangs on the file.
  const module = checker.getSymbolAtLocation(file) ?? (file as { symbol?: ts.Symbol }).symbol;
  if (!module) return { all: new Map(), values: new Set() };
  const whole = module.exports?.get(ts.InternalSymbolName.ExportEquals);
  const type = checker.getTypeOfSymbol(whole ?? module);
  const symbols = [...checker.getPropertiesOfType(type), ...checker.getExportsOfModule(module)];
  const all = new Map(symbols.map((symbol) => [symbol.name, symbol]));
  all.delete(ts.InternalSymbolName.ExportEquals);
  const values = new Set([...all.keys()].filter((name) => checker.getPropertyOfType(type, name)));
  if (whole) {
    all.set('default', whole);
    values.add('default');
  }
  return { all, values };
}

function starExporting(checker: ts.TypeChecker, file: ts.SourceFile, name: string): ts.Node | undefined {
  return file.statements.filter(ts.isExportDeclaration).find(({ exportClause, moduleSpecifier }) => {
    const module = !exportClause && moduleSpecifier && checker.getSymbolAtLocation(moduleSpecifier);
    return module && checker.tryGetMemberInModuleExports(name, module);
  });
}
