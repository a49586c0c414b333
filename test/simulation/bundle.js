// The simulation as one file, which runs several times as fast as it would under vitest.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { editsOf } from '../../chaos/sabotage.js';

const root = fileURLToPath(new URL('../..', import.meta.url));

/** Loads simulation.ts, with the safeguard `without` taken out of the source if one is named. */
export async function load(without) {
  const edited = without ? editsOf(without) : new Map();
  const source = {
    name: 'source',
    setup: ({ onLoad }) =>
      onLoad({ filter: /\.ts$/ }, ({ path }) => ({
        contents: edited.get(relative(root, path).replaceAll('\\', '/')) ?? readFileSync(path, 'utf8'),
        loader: 'ts',
      })),
  };
  // Beside the packages that it imports.
  const folder = join(root, 'node_modules/.cache/simulation');
  const file = join(folder, `${process.pid}-${without}.mjs`);
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: ['test/simulation/simulation.ts'],
    plugins: [source],
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    target: 'node20',
    write: false,
  });
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, outputFiles[0].contents);
  return import(pathToFileURL(file).href).finally(() => rmSync(file));
}
