import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CURRENT_SERVER } from './binaries.js';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** The latest release, from which the present code must be able to take over. */
export const RELEASED = 'c2bd7c0';

/** The format in which the Troupe of a folder stores. */
export function formatOf(folder) {
  return Number(/const FORMAT = (\d+)/.exec(readFileSync(join(folder, 'src/bus/stored.ts'), 'utf8'))[1]);
}

/** The folder of a commit's build. It is made once, with that commit's own dependencies. */
export function builtRelease(commit = RELEASED) {
  const folder = join(CURRENT_SERVER, `../../release-${commit}`);
  if (existsSync(folder)) return folder;
  const input = execFileSync('git', ['archive', commit], { cwd: ROOT, maxBuffer: Infinity });
  mkdirSync(dirname(folder), { recursive: true });
  const cwd = mkdtempSync(`${folder}-draft-`);
  execFileSync('tar', ['-x'], { cwd, input });
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd });
  execFileSync(process.execPath, ['scripts/build.js'], { cwd });
  renameSync(cwd, folder);
  return folder;
}
