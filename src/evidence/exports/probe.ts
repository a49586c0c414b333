// A probe is a namespace added, in memory, to the end of the module that defines an export. It holds the declared
// signature, whose names therefore resolve in that module's scope, and a type that is `true` if the two are identical.
import ts from 'typescript';
import type { ModuleExport } from './module-export.js';
import type { DeclaredExport } from './question.js';
import { type Declaration, instantiate, parseSignature, renderSignature, type Signature } from './signature.js';
import { print, typeParametersOf } from './syntax.js';

export const DECLARED = '__declared';
export const VERDICT = '__verdict';
const ACTUAL = '__actual';

// Two deferred conditional types are assignable only if the compiler finds their operands identical, which unlike
// assignability tells `any`, `readonly` and optional parameters apart.
const HELPERS = `
type __Same<A, B> = (<T>() => T extends A ? 1 : 2) extends (<T>() => T extends B ? 1 : 2) ? true : false;
type __Public<T> = { [K in keyof T as K extends 'prototype' ? never : K]: T[K] };
type __Constructors<T> =
  T extends { new (...a: infer A): any; new (...a: infer B): any; new (...a: infer C): any; new (...a: infer D): any }
    ? [(...a: A) => void, (...a: B) => void, (...a: C) => void, (...a: D) => void]
    : T extends abstract new (...a: infer A) => any ? (...a: A) => void : 'private';`;

export interface ProbeRequest {
  checker: ts.TypeChecker;
  /** The module that was asked, and the name under which it exports `actual`. */
  fileName: string;
  name: string;
  actual: ModuleExport;
  signature: Signature;
  others: readonly DeclaredExport[];
}

export function writeProbe(request: ProbeRequest): { fileName: string; text: string } {
  const { actual, signature } = request;
  const home = actual.declaration.getSourceFile();
  const [declared] = signature.declarations;
  const module = JSON.stringify(request.fileName);
  const text = `
import * as __module from ${module};
import { ${JSON.stringify(request.name)} as ${ACTUAL} } from ${module};
namespace __probe {
${HELPERS}
${borrowedNames(request, home).join('\n;')}
;${renderSignature(signature, DECLARED, ACTUAL)}
;type ${VERDICT} = __Same<${shape(declared, DECLARED, declared)}, ${shape(declared, ACTUAL, typeDeclaration(actual))}>;
}`;
  return {
    fileName: ts.isExternalModule(home) && /\.[cm]?tsx?$/.test(home.fileName) ? home.fileName : request.fileName,
    text,
  };
}

/** A name may be both a value and a type. */
export function typeDeclaration({ symbol, declaration }: ModuleExport): ts.Declaration {
  return (
    symbol.declarations?.find((each) => ts.isInterfaceDeclaration(each) || ts.isTypeAliasDeclaration(each)) ??
    declaration
  );
}

/** A type that holds all that counts of `name`, compared as the kind of thing that `declared` is. */
function shape(declared: Declaration, name: string, own: ts.Node): string {
  if (ts.isFunctionDeclaration(declared) || ts.isVariableDeclaration(declared)) return `typeof ${name}`;
  const parameters = typeParametersOf(own).map(print).join(', ');
  const type = instantiate(name, own);
  const parts = ts.isClassDeclaration(declared)
    ? `[__Public<${type}>, __Public<typeof ${name}>, __Constructors<typeof ${type}>]`
    : type;
  return `${parameters && `<${parameters}>`}() => ${parts}`;
}

/** What the signature may name beyond the scope of `home`: the asked module's exports, then other signatures. */
function borrowedNames({ checker, actual, signature, others }: ProbeRequest, home: ts.SourceFile): string[] {
  const lines: string[] = [];
  const names = new Set(wordsIn(signature.file.text));
  for (const name of names) {
    if (name === 'default' || checker.resolveName(name, home, ts.SymbolFlags.All, true)) continue;
    if (actual.siblings.includes(name)) {
      lines.push(`import ${name} = __module.${name}`);
      continue;
    }
    const text = others.find((other) => other.name === name)?.signature;
    const other = text && parseSignature(text, name, 'type');
    if (!other) continue;
    lines.push(renderSignature(other, name));
    for (const word of wordsIn(text)) names.add(word);
  }
  return lines;
}

function wordsIn(text: string): string[] {
  return text.match(/[\p{ID_Continue}$]+/gu) ?? [];
}
