// `npm run team`: installs and builds what is missing, then is the `troupe` command.
import { readdirSync, statSync } from 'node:fs';
import { delimiter, join, relative } from 'node:path';
import { ensureInstalled, root, runStep } from './ensure-installed.js';

ensureInstalled();
if (isStale()) runStep('The build', process.execPath, ['scripts/build.js']);

// npm runs a script in the package's folder. Anywhere else, INIT_CWD is left over from some other npm command.
if (process.env.INIT_CWD && relative(root, process.cwd()) === '') {
  process.chdir(process.env.INIT_CWD);
  process.env.PWD = process.env.INIT_CWD;
}
// Workers and checks must find the tools of the project that they work on, not those that npm set up for this one.
if (process.env.npm_lifecycle_event === 'team') {
  const isNpms = (folder) => /(node_modules[/\\]\.bin|node-gyp-bin)$/.test(folder);
  const folders = (process.env.PATH ?? '').split(delimiter);
  process.env.PATH = folders.slice(folders.findIndex((folder) => !isNpms(folder))).join(delimiter);
  for (const name of Object.keys(process.env)) if (/^(npm_|INIT_CWD$)/.test(name)) delete process.env[name];
  process.env.TROUPE_COMMAND = `node '${join(root, 'scripts', 'team.js').replaceAll("'", `'\\''`)}'`;
}
await import('../dist/troupe.js');

function isStale() {
  const changedAt = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const builtAt = changedAt('dist/troupe.js');
  // Folders count too: their times show that a file was removed.
  const sources = readdirSync(join(root, 'src'), { recursive: true }).map((path) => join('src', path));
  return ['scripts/build.js', 'src', ...sources].some((path) => changedAt(path) > builtAt);
}
