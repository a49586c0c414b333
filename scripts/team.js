// `npm run team`: installs and builds what is missing, then is the `troupe` command.
import { readdirSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ensureInstalled, root, runStep } from './ensure-installed.js';

ensureInstalled();
if (isStale()) runStep('The build', process.execPath, ['scripts/build.js']);

// npm runs a script in the package's folder. Anywhere else, INIT_CWD is left over from some other npm command.
if (process.env.INIT_CWD && relative(root, process.cwd()) === '') {
  process.chdir(process.env.INIT_CWD);
  process.env.PWD = process.env.INIT_CWD;
}
await import('../dist/troupe.js');

function isStale() {
  const changedAt = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const builtAt = changedAt('dist/troupe.js');
  // Folders count too: their times show that a file was removed.
  const sources = readdirSync(join(root, 'src'), { recursive: true }).map((path) => join('src', path));
  return ['scripts/build.js', 'src', ...sources].some((path) => changedAt(path) > builtAt);
}
