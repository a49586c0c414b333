// Writes into dist/types the declarations that src/index.ts leads to. `tsc` would write those of every file.
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { root } from './ensure-installed.js';

const { config } = ts.readConfigFile(join(root, 'tsconfig.json'), ts.sys.readFile);
const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, root);
const entry = join(root, 'src/index.ts');
const needed = new Set([entry]);
const program = ts.createProgram([entry], { ...options, emitDeclarationOnly: true, noCheck: true });

for (const source of needed) {
  const { emitSkipped } = program.emit(program.getSourceFile(source), (path, text) => {
    // Node's types are a peer dependency, which a compiler loads only when it is told to.
    ts.sys.writeFile(path, source === entry ? `/// <reference types="node" />\n${text}` : text);
    for (const { fileName } of ts.preProcessFile(text).importedFiles)
      if (fileName.startsWith('.')) needed.add(join(dirname(source), fileName.replace(/\.js$/, '.ts')));
  });
  if (emitSkipped) throw new Error(`${source} has no declaration. \`npm run typecheck\` says why.`);
}
