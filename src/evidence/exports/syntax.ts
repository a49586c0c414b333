import ts from 'typescript';

const printer = ts.createPrinter({ removeComments: true });

/** The node on one line, with neither comments nor its author's layout. */
export function print(node: ts.Node): string {
  return printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()).replace(/\s+/g, ' ');
}

export function lineAt(file: ts.SourceFile, position: number): number {
  return file.getLineAndCharacterOfPosition(position).line + 1;
}

/** The node and all that is under it, parents first. */
export function descendants(node: ts.Node, into: ts.Node[] = []): ts.Node[] {
  into.push(node);
  node.forEachChild((child) => void descendants(child, into));
  return into;
}

export function hasModifier(node: ts.Node, kind: ts.SyntaxKind): boolean {
  return ts.canHaveModifiers(node) && (ts.getModifiers(node)?.some((modifier) => modifier.kind === kind) ?? false);
}

export function typeParametersOf(node: ts.Node): readonly ts.TypeParameterDeclaration[] {
  const isType = ts.isClassLike(node) || ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node);
  return (isType && node.typeParameters) || [];
}

/** The type of a function as it is written, if it has one signature and that is annotated in full. */
export function writtenType(declarations: readonly ts.Node[] = []): string | undefined {
  const [only, ...overloads] = declarations;
  if (!only || overloads.length > 0 || !ts.isFunctionDeclaration(only) || !only.type) return undefined;
  if (only.parameters.some(({ type }) => !type)) return undefined;
  const generics = only.typeParameters ? `<${only.typeParameters.map(print).join(', ')}>` : '';
  return `${generics}(${only.parameters.map(print).join(', ')}) => ${print(only.type)}`;
}
