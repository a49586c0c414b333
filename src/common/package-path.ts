import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

// The package resolves itself by name, so this holds in the source, in the bundle and once installed.
const root = dirname(createRequire(import.meta.url).resolve('troupe/package.json'));

/** The path of a file that ships with Troupe. */
export function packagePath(...segments: string[]): string {
  return join(root, ...segments);
}

export function packageVersion(): string {
  return JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).version;
}
