// Bundles src/ into dist/. Each file appears whole or not at all, so a build may run beside a program that uses it.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const entries = {
  index: 'src/index.ts',
  troupe: 'src/cli/main.ts',
  'signature-worker': 'src/evidence/signature-worker.ts',
  'mcp-bridge': 'src/agents/mcp-bridge.ts',
};

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: entries,
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
  write: false,
});

// Chunks first: an entry must not appear before what it imports.
for (const { path, contents } of outputFiles.toSorted((a, b) => dirname(b.path).length - dirname(a.path).length)) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents, { mode: 0o755 });
  renameSync(`${path}.${process.pid}`, path);
}
