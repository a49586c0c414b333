// Runs before anything is installed, so it uses only Node's own modules.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** Runs `npm ci` unless node_modules already holds what the lockfile names. */
export function ensureInstalled(dir = root) {
  if (isInstalled(dir)) return;
  console.error('Installing dependencies with npm ci.');
  runStep('npm ci', 'npm', ['ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'], dir);
}

/** Runs a step of the set-up, or exits with 2. Its output goes to standard error, which keeps `--json` clean. */
export function runStep(name, program, args, cwd = root) {
  const { status, error } = spawnSync(program, args, { cwd, stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  console.error(`${name} failed in ${cwd}${error ? ` (${error.message})` : '; its output above says why'}.`);
  process.exit(2);
}

function isInstalled(dir) {
  // npm writes this record when an install has finished, so one that the user ran counts too.
  const record = join(dir, 'node_modules/.package-lock.json');
  if (!existsSync(record)) return false;
  try {
    const installed = packagesIn(record);
    return Object.entries(packagesIn(join(dir, 'package-lock.json'))).every(([path, { version, optional }]) =>
      path in installed ? installed[path].version === version : path === '' || optional,
    );
  } catch {
    return false;
  }
}

function packagesIn(lockfile) {
  return JSON.parse(readFileSync(lockfile, 'utf8')).packages;
}
