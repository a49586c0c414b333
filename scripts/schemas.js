// Writes the JSON Schemas in schemas/ from the zod schemas. A test fails when they are out of date.
import { mkdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const { outputFiles } = await build({
  stdin: {
    contents: "export * from './contract/schema/json-schemas.ts'; export * from './team/wire/schemas.ts';",
    resolveDir: fileURLToPath(new URL('../src', import.meta.url)),
  },
  bundle: true,
  platform: 'node',
  format: 'esm',
  write: false,
});
const source = Buffer.from(outputFiles[0].contents).toString('base64');
const { jsonSchemas, wireSchemas } = await import(`data:text/javascript;base64,${source}`);

const folder = new URL('../schemas/', import.meta.url);
mkdirSync(folder, { recursive: true });
for (const [name, text] of [...jsonSchemas(), ...wireSchemas()]) writeFileSync(new URL(name, folder), text);
