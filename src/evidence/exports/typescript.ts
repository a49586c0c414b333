import { join } from 'node:path';
import ts from 'typescript';
import { differenceFromProbe } from './compare.js';
import { describeExport, locateExport, type ModuleExport } from './module-export.js';
import { writeProbe } from './probe.js';
import { openProject } from './project.js';
import type { ExportAnswer, ExportQuestion } from './question.js';
import { isDefaultExport, onlyNames, parseSignature } from './signature.js';

export function findTypeScriptExport(question: ExportQuestion): ExportAnswer {
  const { root, file, others, signature: written } = question;
  const fileName = join(root, file);
  const name = exportedName(question);
  const compile = openProject(root, fileName);
  const program = compile();
  const actual = locateExport(program, fileName, name);
  if (!('symbol' in actual))
    return { line: actual.line, problem: `${file} does not export ${name}: ${actual.problem}.` };

  const checker = program.getTypeChecker();
  const seen = { line: actual.line, found: describeExport(checker, name, actual) };
  if (isOnlyDeclared(actual)) return { ...seen, problem: `${file} declares ${name} but does not define it.` };
  if (!written || onlyNames(written, question.name)) return seen;
  const signature = parseSignature(
    written,
    question.name,
    actual.symbol.flags & ts.SymbolFlags.Value ? 'const' : 'type',
  );
  if (!signature) {
    return { ...seen, problem: `The signature of ${name} is not TypeScript, so correct the contract: ${written}` };
  }

  const probe = writeProbe({ checker, fileName, name, actual, signature, others });
  const difference = compareIn(compile(probe), probe.fileName, fileName, name);
  return difference
    ? { ...seen, problem: `${name} in ${file} does not match \`${written.trim()}\`: ${difference}.` }
    : seen;
}

function exportedName({ name, signature }: ExportQuestion): string {
  const parsed = signature && parseSignature(signature, name);
  return parsed && isDefaultExport(parsed) ? 'default' : name;
}

function compareIn(program: ts.Program, probedName: string, fileName: string, name: string): string | undefined {
  const probed = program.getSourceFile(probedName);
  const actual = locateExport(program, fileName, name);
  if (!probed || !('symbol' in actual)) return 'the compiler could not compare them';
  return differenceFromProbe(program.getTypeChecker(), probed, actual);
}

/** A `declare`, or a function with no body, outside a declaration file: nothing would be there at run time. */
function isOnlyDeclared({ symbol, declaration }: ModuleExport): boolean {
  if (!(symbol.flags & ts.SymbolFlags.Value) || declaration.getSourceFile().isDeclarationFile) return false;
  if (ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Ambient) return true;
  const functions = symbol.declarations?.filter(ts.isFunctionDeclaration) ?? [];
  return functions.length > 0 && functions.every(({ body }) => !body);
}
