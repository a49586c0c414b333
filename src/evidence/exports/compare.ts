import ts from 'typescript';
import type { ModuleExport } from './module-export.js';
import { DECLARED, typeDeclaration, VERDICT } from './probe.js';
import { type Declaration, declarationsIn } from './signature.js';
import { print, typeParametersOf, writtenType } from './syntax.js';
import { unknownName, unresolvedAnnotations } from './unresolved.js';

/** Why the export is not what the probe at the end of `file` declares, or undefined if it is. */
export function differenceFromProbe(
  checker: ts.TypeChecker,
  file: ts.SourceFile,
  actual: ModuleExport,
): string | undefined {
  const declarations = probeDeclarations(file);
  const declared = declarations.filter(({ name }) => name?.getText() === DECLARED);
  const verdict = declarations.findLast(({ name }) => name?.getText() === VERDICT);
  const [first] = declared;
  if (!first || !verdict) return 'the module that defines it has a syntax error';

  const unknown = unknownName(checker, declared);
  if (unknown) return `the signature names ${unknown}, which is neither in the module's scope nor declared`;
  const wrongKind = kindDifference(first, actual);
  if (wrongKind) return wrongKind;
  if (!isIdentical(checker, first, actual, verdict) && !isWrittenAlike(declared, actual)) return 'the types differ';

  const own = isType(first) ? [typeDeclaration(actual)] : (actual.symbol.declarations ?? []);
  const ours = unresolvedAnnotations(checker, declared);
  const theirs = unresolvedAnnotations(checker, own);
  if (ours.join('\n') === theirs.join('\n')) return undefined;
  return 'they are written differently where they depend on a type that cannot be resolved';
}

function probeDeclarations(file: ts.SourceFile): Declaration[] {
  const probe = file.statements.at(-1);
  const body = probe && ts.isModuleDeclaration(probe) ? probe.body : undefined;
  return body && ts.isModuleBlock(body) ? body.statements.flatMap(declarationsIn) : [];
}

function isType(node: ts.Node): boolean {
  return ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node);
}

function kindDifference(declared: Declaration, { symbol, isValue }: ModuleExport): string | undefined {
  if (isType(declared)) return symbol.flags & ts.SymbolFlags.Type ? undefined : 'it is a value, not a type';
  if (!isValue) return 'it is exported only as a type';
  if (ts.isClassDeclaration(declared) && !(symbol.flags & ts.SymbolFlags.Class)) return 'it is not a class';
  return undefined;
}

function isIdentical(
  checker: ts.TypeChecker,
  declared: Declaration,
  actual: ModuleExport,
  verdict: Declaration,
): boolean {
  const { declaration } = actual;
  if (ts.isEnumDeclaration(declared)) {
    return ts.isEnumDeclaration(declaration) && enumMembers(checker, declared) === enumMembers(checker, declaration);
  }
  if (checker.typeToString(checker.getTypeAtLocation(verdict)) === 'true') return true;
  return ts.isVariableDeclaration(declared) && isLiteralOf(checker, declared, actual);
}

function enumMembers(checker: ts.TypeChecker, { members }: ts.EnumDeclaration): string {
  const values = members.map((each) => [checker.getSymbolAtLocation(each.name)?.name, checker.getConstantValue(each)]);
  return JSON.stringify(values.sort());
}

/** To the compiler no two `infer U` are identical, though the same text in the same scope is the same type. */
function isWrittenAlike(declared: readonly Declaration[], actual: ModuleExport): boolean {
  const [first] = declared;
  const alias = typeDeclaration(actual);
  if (first && ts.isTypeAliasDeclaration(first))
    return ts.isTypeAliasDeclaration(alias) && aliasText(alias) === aliasText(first);
  const written = writtenType(declared);
  return written !== undefined && written === writtenType(actual.symbol.declarations);
}

function aliasText(alias: ts.TypeAliasDeclaration): string {
  return [...typeParametersOf(alias), alias.type].map(print).join();
}

/** `const LIMIT = 5` is what people mean by `const LIMIT: number`, though its type is `5`. */
function isLiteralOf(checker: ts.TypeChecker, declared: ts.VariableDeclaration, actual: ModuleExport): boolean {
  const { declaration, symbol } = actual;
  if (!ts.isVariableDeclaration(declaration) || declaration.type) return false;
  if (declaration.initializer && ts.isAssertionExpression(declaration.initializer)) return false;
  return checker.getBaseTypeOfLiteralType(checker.getTypeOfSymbol(symbol)) === checker.getTypeAtLocation(declared.name);
}
