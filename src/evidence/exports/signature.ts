import ts from 'typescript';
import { descendants, hasModifier, typeParametersOf } from './syntax.js';

export type Declaration =
  | ts.FunctionDeclaration
  | ts.VariableDeclaration
  | ts.ClassDeclaration
  | ts.InterfaceDeclaration
  | ts.TypeAliasDeclaration
  | ts.EnumDeclaration;

/** A signature from a contract, as valid TypeScript. */
export interface Signature {
  file: ts.SourceFile;
  /** Those that declare the export: more than one for overloads. Any others in the file are its helpers. */
  declarations: [Declaration, ...Declaration[]];
}

/** Undefined if it is no signature. A bare type declares a value, or with `bareIs: 'type'` an alias. */
export function parseSignature(text: string, name: string, bareIs: 'const' | 'type' = 'const'): Signature | undefined {
  const written = text
    .replace(/^`([^`$]*)`$/, '$1')
    .replace(/\{\s*(\.\.\.|…)\s*\}/g, '{}')
    .replace(/=>\s*(\.\.\.|…)/g, '=> {}');
  const bare = written.trim().replace(/^(export\s+)?(default\s+)?(declare\s+)?/, '');
  const readings = [
    written,
    bare.replace(/^(?:async\s+)?([\p{ID_Continue}$]+)(?=\s*[(<])/u, 'function $1'),
    bare.replace(/(^|;)\s*(?:async\s+)?([\p{ID_Continue}$]+)(?=[(<])/gmu, '\n;function $2'),
    `const ${bare}`,
    bareIs === 'type' ? `type unnamed = ${bare}` : `const unnamed: ${bare.replace(/^async\s+(?=[(<])/, '')}`,
    `function unnamed${bare.replace(/^async\s+/, '')}`,
    `const unnamed = ${bare}`,
  ];
  for (const reading of readings) {
    const signature = read(reading, name);
    if (signature) return signature;
  }
  return undefined;
}

/**
 * The signature's text with its export called `name`. Where it speaks of itself it still uses the old name, which then
 * means the real export. `actual` names that export too, for what the signature leaves open.
 */
export function renderSignature({ file, declarations }: Signature, name: string, actual?: string): string {
  const edits = file.statements.flatMap(unwantedModifiers).map((node) => replace(node, ''));
  for (const declaration of declarations) {
    edits.push(rename(declaration, name), ...(actual ? fillIn(declaration, actual) : []));
  }
  return edits
    .sort((a, b) => b.start - a.start)
    .reduce((text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end), file.text);
}

export function declarationsIn(statement: ts.Statement): Declaration[] {
  if (ts.isVariableStatement(statement)) return [...statement.declarationList.declarations];
  const declares =
    ts.isFunctionDeclaration(statement) ||
    ts.isClassDeclaration(statement) ||
    ts.isInterfaceDeclaration(statement) ||
    ts.isTypeAliasDeclaration(statement) ||
    ts.isEnumDeclaration(statement);
  return declares ? [statement] : [];
}

/** Such as `class Cart`, which says no more than that there is one. */
export function onlyNames(text: string, name: string): boolean {
  const keywords = /^((export|default|declare|abstract|async|function|class|interface|type|enum|const|let)\s+)*/;
  return ['', name].includes(text.trim().replace(keywords, '').replace(/;$/, ''));
}

export function isDefaultExport({ declarations }: Signature): boolean {
  return hasModifier(declarations[0], ts.SyntaxKind.DefaultKeyword);
}

interface Edit {
  start: number;
  end: number;
  text: string;
}

function read(text: string, name: string): Signature | undefined {
  const file = parse(text);
  if (!file || descendants(file).some((node) => node.flags & ts.NodeFlags.ThisNodeHasError)) return undefined;
  const groups = file.statements.filter((statement) => !ts.isEmptyStatement(statement)).map(declarationsIn);
  const all = groups.flat();
  if (groups.some((group) => group.length === 0) || all.some(saysNothing)) return undefined;
  const nameOf = (declaration?: Declaration): string | undefined => declaration?.name?.getText();
  const chosen = all.some((each) => nameOf(each) === name) ? name : nameOf(all.at(-1));
  const [first, ...rest] = all.filter((each) => nameOf(each) === chosen);
  return first && { file, declarations: [first, ...rest] };
}

/** Undefined for text that is nested too deep for the compiler's stack. */
function parse(text: string): ts.SourceFile | undefined {
  try {
    return ts.createSourceFile('signature.ts', text, ts.ScriptTarget.ESNext, true);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** `const Money` parses, but a signature that is one word or `{ a: b }` means a type. */
function saysNothing(node: Declaration): boolean {
  return ts.isVariableDeclaration(node) && (!ts.isIdentifier(node.name) || !(node.type || node.initializer));
}

function unwantedModifiers(statement: ts.Statement): ts.Node[] {
  const { ExportKeyword, DefaultKeyword, DeclareKeyword } = ts.SyntaxKind;
  const modifiers = (ts.canHaveModifiers(statement) && ts.getModifiers(statement)) || [];
  return modifiers.filter(({ kind }) => kind === ExportKeyword || kind === DefaultKeyword || kind === DeclareKeyword);
}

function rename(declaration: Declaration, name: string): Edit {
  if (declaration.name) return replace(declaration.name, name);
  const { FunctionKeyword, AsteriskToken, ClassKeyword } = ts.SyntaxKind;
  const keyword = declaration
    .getChildren()
    .findLast(({ kind }) => kind === FunctionKeyword || kind === AsteriskToken || kind === ClassKeyword);
  return insertAfter(keyword ?? declaration, ` ${name}`);
}

function fillIn(declaration: Declaration, actual: string): Edit[] {
  if (ts.isFunctionDeclaration(declaration) && !declaration.type) {
    const parenthesis = declaration.getChildren().find(({ kind }) => kind === ts.SyntaxKind.CloseParenToken);
    return [insertAfter(parenthesis ?? declaration, `: ReturnType<typeof ${instantiate(actual, declaration)}>`)];
  }
  if (!ts.isClassDeclaration(declaration)) return [];
  // The real class has private members that the declared one lacks, so their `this` types could never be equal.
  return descendants(declaration)
    .filter((node) => ts.isThisTypeNode(node) && !ts.isTypePredicateNode(node.parent))
    .map((node) => replace(node, instantiate(actual, declaration)));
}

/** `name` with the declaration's type parameters as its arguments. */
export function instantiate(name: string, declaration: ts.Node): string {
  const parameters = ts.isFunctionDeclaration(declaration) ? declaration.typeParameters : typeParametersOf(declaration);
  return parameters?.length ? `${name}<${parameters.map((each) => each.name.text).join(', ')}>` : name;
}

function replace(node: ts.Node, text: string): Edit {
  return { start: node.getStart(), end: node.end, text };
}

function insertAfter({ end }: ts.Node, text: string): Edit {
  return { start: end, end, text };
}
