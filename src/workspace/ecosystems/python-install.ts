import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import type { Environment } from '../../system/process.js';
import { namesIn, textAt } from '../files.js';
import { relocatedPath } from '../relocate.js';
import type { Command, Site } from './ecosystem.js';

const TOOLS = [
  { lockfile: 'uv.lock', program: 'uv', install: ['sync', '--inexact'], lock: ['lock'] },
  { lockfile: 'poetry.lock', program: 'poetry', install: ['install', '--no-interaction'], lock: ['lock'] },
  { lockfile: 'pdm.lock', program: 'pdm', install: ['install'], lock: ['lock', '--update-reuse'] },
];
const editableSchema = z.object({
  url: z.string().startsWith('file:///'),
  dir_info: z.object({ editable: z.literal(true) }),
});

/** Installs what the project in the folder `dir` and its `requirements` files ask for into `venv`. */
export function installCommand(site: Site, dir: string, requirements: string[], venv: string): Command | undefined {
  const tool = toolOf(dir);
  if (tool && isOnPath(tool.program, site.env)) return [tool.program, ...tool.install];
  const editables = editableFolders(venv, site.dir);
  const wanted = [
    ...requirements.flatMap((file) => ['-r', join(site.dir, file)]),
    ...(editables.length > 0 ? editables : [dir]).filter(isPackage).flatMap((each) => ['-e', each + testExtras(each)]),
  ];
  if (wanted.length === 0) return undefined;
  const python = join(venv, 'bin/python');
  // An environment that uv made has no pip.
  if (/^uv = /m.test(textAt(join(venv, 'pyvenv.cfg')) ?? ''))
    return ['uv', 'pip', 'install', '--python', python, ...wanted];
  return [python, '-m', 'pip', 'install', '--disable-pip-version-check', ...wanted];
}

export function lockCommand(dir: string): Command | undefined {
  const tool = toolOf(dir);
  return tool && [tool.program, ...tool.lock];
}

export function sitePackages(venv: string): string[] {
  return namesIn(join(venv, 'lib')).map((version) => join(venv, 'lib', version, 'site-packages'));
}

function toolOf(dir: string): (typeof TOOLS)[number] | undefined {
  return TOOLS.find(({ lockfile }) => existsSync(join(dir, lockfile)));
}

/** The worktree's packages that are installed in editable mode. */
function editableFolders(venv: string, dir: string): string[] {
  return sitePackages(venv)
    .flatMap((each) => namesIn(each).map((name) => textAt(join(each, name, 'direct_url.json'))))
    .flatMap((text) => editableSchema.safeParse(JSON.parse(text || 'null')).data ?? [])
    .flatMap(({ url }) => relocatedPath(fileURLToPath(url), [[dir, dir]]) ?? []);
}

function isPackage(dir: string): boolean {
  return (
    existsSync(join(dir, 'setup.py')) || /^\[(project|build-system)\]/m.test(textAt(join(dir, 'pyproject.toml')) ?? '')
  );
}

function testExtras(dir: string): string {
  const section = /^\[project\.optional-dependencies\](.*?)(?=^\[|$(?![\s\S]))/ms.exec(
    textAt(join(dir, 'pyproject.toml')) ?? '',
  );
  const extras = section?.[1]?.match(/^(dev|tests?|testing)(?=\s*=)/gm);
  return extras ? `[${extras.join(',')}]` : '';
}

function isOnPath(program: string, env: Environment): boolean {
  return (env.PATH ?? '').split(delimiter).some((dir) => existsSync(join(dir, program)));
}
