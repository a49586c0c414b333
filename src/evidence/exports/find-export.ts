import { extname, join } from 'node:path';
import { confineTo, isFile } from './files.js';
import { findGoExport } from './go.js';
import { findJavaScriptExport } from './javascript.js';
import { findPythonExport } from './python.js';
import type { ExportAnswer, ExportQuestion } from './question.js';
import { findTypeScriptExport } from './typescript.js';

const languages = [
  { extensions: ['.ts', '.tsx', '.mts', '.cts'], find: findTypeScriptExport },
  { extensions: ['.js', '.jsx', '.mjs', '.cjs'], find: findJavaScriptExport },
  { extensions: ['.py', '.pyi'], find: findPythonExport },
  { extensions: ['.go'], find: findGoExport },
];

/** Blocks while it parses, so the host calls it only through the worker thread. */
export function findExport(question: ExportQuestion): ExportAnswer {
  const { root, file } = question;
  confineTo(question.readable);
  const language = languages.find(({ extensions }) => extensions.includes(extname(file)));
  if (!language) {
    const problem = `export_matches reads only TypeScript, JavaScript, Python and Go, so use test_passes for ${file}.`;
    return { line: null, problem };
  }
  return isFile(join(root, file)) ? language.find(question) : { line: null, problem: `${file} does not exist.` };
}
