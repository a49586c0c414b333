// The compiler treats a type that it cannot resolve as `any`, so all such types would be identical.
import ts from 'typescript';
import { descendants, print } from './syntax.js';

/** A name in these declarations that is declared nowhere, not even by an import. */
export function unknownName(checker: ts.TypeChecker, declarations: readonly ts.Node[]): string | undefined {
  return declarations
    .flatMap((declaration) => annotations(declaration))
    .flatMap(({ type }) => descendants(type))
    .filter((node) => isUnresolved(checker, node))
    .flatMap((node) => descendants(referenceName(node) ?? node).find(ts.isIdentifier) ?? [])
    .find(
      (name) => !ts.isImportTypeNode(name.parent) && !checker.resolveName(name.text, name, ts.SymbolFlags.All, false),
    )?.text;
}

/** Each annotation that depends on an unresolved type, as written and with its place. These are compared as text. */
export function unresolvedAnnotations(checker: ts.TypeChecker, declarations: readonly ts.Node[]): string[] {
  return declarations
    .flatMap((declaration) => annotations(declaration))
    .filter(({ type }) => reachesUnresolved(checker, type, new Set(declarations)))
    .map(({ place, type }) => `${place} ${print(type).replaceAll('"', "'")}`)
    .sort();
}

interface Annotation {
  place: string;
  type: ts.Node;
}

/** The types written in a declaration's public face, each placed by member names and parameter positions. */
function annotations(node: ts.Node, place = ''): Annotation[] {
  if (ts.isBlock(node) || isHidden(node)) return [];
  if (ts.isTypeNode(node) && !ts.isTypeLiteralNode(node) && !ts.isFunctionTypeNode(node))
    return [{ place, type: node }];
  const found: Annotation[] = [];
  const implementation = 'type' in node && node.type && !ts.isAssertionExpression(node) ? codeOf(node) : undefined;
  node.forEachChild((child) => {
    if (child !== implementation) found.push(...annotations(child, place + step(child)));
  });
  return found;
}

function codeOf(node: ts.Node): unknown {
  return 'initializer' in node ? node.initializer : 'body' in node ? node.body : undefined;
}

function isHidden(node: ts.Node): boolean {
  if (!ts.isClassElement(node)) return false;
  const hidden = ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier;
  return hidden !== 0 || (node.name !== undefined && ts.isPrivateIdentifier(node.name));
}

function step(node: ts.Node): string {
  if (ts.isParameter(node)) return `(${node.parent.parameters.indexOf(node)})`;
  return ts.isClassElement(node) || ts.isTypeElement(node) ? `.${node.name?.getText() ?? ''}` : '';
}

function reachesUnresolved(checker: ts.TypeChecker, type: ts.Node, seen: Set<ts.Node>): boolean {
  return descendants(type).some((node) => {
    if (isUnresolved(checker, node)) return true;
    return referencedDeclarations(checker, node).some((declaration) => {
      if (seen.has(declaration) || declaration.getSourceFile().fileName.includes('/node_modules/')) return false;
      seen.add(declaration);
      return annotations(declaration).some((inner) => reachesUnresolved(checker, inner.type, seen));
    });
  });
}

function isUnresolved(checker: ts.TypeChecker, node: ts.Node): boolean {
  if (!referenceName(node) || ts.isConstTypeReference(node)) return false;
  const type = checker.getTypeAtLocation(node);
  return (type.flags & ts.TypeFlags.Any) !== 0 && type !== checker.getAnyType();
}

function referencedDeclarations(checker: ts.TypeChecker, node: ts.Node): ts.Declaration[] {
  const name = referenceName(node);
  const symbol = name && checker.getSymbolAtLocation(name);
  if (!symbol) return [];
  return (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol).declarations ?? [];
}

function referenceName(node: ts.Node): ts.Node | undefined {
  if (ts.isTypeReferenceNode(node)) return node.typeName;
  if (ts.isTypeQueryNode(node)) return node.exprName;
  if (ts.isImportTypeNode(node)) return node.qualifier ?? node.argument;
  return ts.isExpressionWithTypeArguments(node) ? node.expression : undefined;
}
