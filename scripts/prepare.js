// npm's `prepare`: makes dist/ as it ships, for `npm pack` and for an install from git or from a folder.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { ensureInstalled, root, runStep } from './ensure-installed.js';

// npm runs this after an install in a clone too, where nothing needs it. Only there is the package not "resolved".
const isClone = ['ci', 'install'].includes(process.env.npm_command) && !process.env.npm_package_resolved;

if (!isClone) {
  // These describe the outer command, and would mislead the `npm ci` below.
  for (const name of ['package_resolved', 'config_global', 'config_prefix', 'config_dry_run'])
    delete process.env[`npm_${name}`];
  ensureInstalled();
  // A build leaves earlier chunks in place, for programs that still run on them.
  rmSync(join(root, 'dist'), { recursive: true, force: true });
  runStep('The build', process.execPath, ['scripts/build.js']);
  runStep('Writing the declarations', process.execPath, ['scripts/declarations.js']);
}
