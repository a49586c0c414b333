// Bundles src/ into dist/. Each file appears whole or not at all, so a build may run beside a program that uses it.
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const entries = {
  index: 'src/index.ts',
  troupe: 'src/cli/main.ts',
  'signature-worker': 'src/evidence/signature-worker.ts',
  'mcp-bridge': 'src/agents/tools/mcp-bridge.ts',
};

// Most commands load these, and Node is slow to load them file by file. Never xstate: users bring their own machines.
const bundled = [
  '@xstate/store',
  'commander',
  'env-paths',
  'execa',
  'fast-string-width',
  'get-port',
  'leven',
  'nats',
  'picomatch',
  'pretty-ms',
  'yaml',
  'zod',
];

const packages = {
  name: 'packages',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^[^.]/ }, ({ path, importer }) =>
      importer.endsWith('.ts') && !bundled.includes(path) ? { path, external: true } : undefined,
    );
    // esbuild keeps all of zod, every translation included, for `import { z }`, and only what is used for `* as z`.
    onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace("import { z } from 'zod'", "import * as z from 'zod'"),
      loader: 'ts',
    }));
  },
};

const { outputFiles, metafile } = await build({
  absWorkingDir: root,
  entryPoints: entries,
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  plugins: [packages],
  // For the CommonJS among the bundled packages.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  platform: 'node',
  format: 'esm',
  target: 'node20',
  metafile: true,
  write: false,
});

// The dashboard's page, with all that it needs: it asks no other server for anything.
const page = await build({
  absWorkingDir: root,
  entryPoints: ['index.html', 'icon.svg', 'style.css', 'main.tsx'].map((file) => `src/web/page/${file}`),
  outdir: 'dist/page',
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  metafile: true,
  write: false,
});
for (const { path, contents } of page.outputFiles) save(path, contents);

save(join(root, 'dist/LICENSES.txt'), licences(Object.keys({ ...metafile.inputs, ...page.metafile.inputs })));
// Chunks first: an entry must not appear before what it imports.
for (const { path, contents } of outputFiles.toSorted((a, b) => dirname(b.path).length - dirname(a.path).length))
  save(path, contents, 0o755);

function save(path, contents, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents, { mode });
  renameSync(`${path}.${process.pid}`, path);
}

/** The licence and notices of each package from which code was taken. */
function licences(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const texts = [...folders].sort().map((folder) => {
    const read = (file) => readFileSync(join(root, folder, file), 'utf8').trim();
    const { name, version } = JSON.parse(read('package.json'));
    const files = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    if (files.length === 0) throw new Error(`${name} is bundled, but has no licence file to ship with it.`);
    return [`# ${name} ${version}`, ...files.map(read)].join('\n\n');
  });
  return `The files in this folder hold code from these packages.\n\n${texts.join('\n\n')}\n`;
}
