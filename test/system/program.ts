import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { buildSync } from 'esbuild';
import { onTestFinished } from 'vitest';
import { packagePath } from '../../src/common/package-path.js';
import { scratch } from '../support/scratch.js';

/** Bundles a program that imports from './src/…', for tests that need a second Troupe process. */
export function program(source: string) {
  const dir = scratch({ 'package.json': '{ "name": "troupe", "exports": { "./package.json": "./package.json" } }' });
  for (const name of ['node_modules', 'nats.conf']) symlinkSync(packagePath(name), join(dir, name));
  const outfile = join(dir, 'program.mjs');
  const stdin = { contents: source, resolveDir: packagePath() };
  buildSync({ stdin, outfile, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
  return outfile;
}

export function start(file: string, args: string[] = [], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, [file, ...args], {
    env: { ...process.env, ...env },
    stdio: ['pipe', 'pipe', 'inherit'],
    detached: true,
  });
  const exited = once(child, 'exit').then(([code]) => code);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const kill = () => {
    child.kill('SIGKILL');
    return exited;
  };
  onTestFinished(kill);
  return { child, exited, kill, line: async () => (await lines.next()).value };
}
