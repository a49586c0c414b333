import { dirname, join, resolve } from 'node:path';
import ts from 'typescript';
import { isFile } from './files.js';

/** Compiles one module, optionally with text added to the end of one file. Nothing is written. */
export type Compile = (addition?: { fileName: string; text: string }) => ts.Program;

const FIXED_OPTIONS: ts.CompilerOptions = {
  strict: true,
  strictNullChecks: true,
  allowJs: true,
  noLib: false,
  noResolve: false,
  libReplacement: false,
  target: ts.ScriptTarget.ESNext,
  jsx: ts.JsxEmit.Preserve,
  // The most lenient resolution: whether an import is spelt as the project's runtime wants is for its own checks.
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  moduleDetection: ts.ModuleDetectionKind.Legacy,
};

const LIB_FOLDER = dirname(ts.getDefaultLibFilePath({}));
const libFiles = new Map<string, ts.SourceFile | undefined>();

export function openProject(root: string, fileName: string, overrides: ts.CompilerOptions = {}): Compile {
  const config = configFor(root, fileName);
  const options = { types: ['*'], ...config?.options, ...FIXED_OPTIONS, ...overrides };
  const rootNames = [fileName, ...(config?.fileNames.filter((name) => name.endsWith('.d.ts')) ?? [])];
  const disk = Object.assign(ts.createCompilerHost(options, true), { readFile });
  const projectFiles = new Map<string, ts.SourceFile | undefined>();

  return (addition) => {
    const getSourceFile: ts.CompilerHost['getSourceFile'] = (name, version) => {
      const cache = dirname(name) === LIB_FOLDER ? libFiles : projectFiles;
      if (!cache.has(name)) cache.set(name, disk.getSourceFile(name, version));
      const file = cache.get(name);
      if (!file || name !== addition?.fileName) return file;
      return ts.createSourceFile(name, `${file.text}\n;${addition.text}`, version, true);
    };
    return ts.createProgram({ rootNames, options, host: { ...disk, getSourceFile, getCurrentDirectory: () => root } });
  };
}

function readFile(name: string): string | undefined {
  return dirname(name) === LIB_FOLDER || isFile(name) ? ts.sys.readFile(name) : undefined;
}

/** The nearest tsconfig, or the one among its references that holds the file. */
function configFor(root: string, fileName: string): ts.ParsedCommandLine | undefined {
  const path = ts.findConfigFile(dirname(fileName), (name) => name.startsWith(join(root, '/')) && isFile(name));
  const nearest = path ? readConfig(path) : undefined;
  if (!nearest || nearest.fileNames.includes(fileName)) return nearest;
  const referenced = nearest.projectReferences?.map((each) =>
    readConfig(resolve(ts.resolveProjectReferencePath(each))),
  );
  return referenced?.find((config) => config?.fileNames.includes(fileName)) ?? nearest;
}

function readConfig(path: string): ts.ParsedCommandLine | undefined {
  return ts.getParsedCommandLineOfConfigFile(
    path,
    {},
    { ...ts.sys, readFile, onUnRecoverableConfigFileDiagnostic: () => {} },
  );
}
