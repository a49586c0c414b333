import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { namesIn, textAt } from '../files.js';
import { relocatedPath } from '../relocate.js';
import { type Command, type FreshInstall, isOnPath, NO_LOCKFILE, type Site } from './ecosystem.js';

const TOOLS = [
  {
    lockfile: 'uv.lock',
    program: 'uv',
    install: ['sync', '--inexact'],
    frozen: ['sync', '--locked'],
    lock: ['lock'],
  },
  {
    lockfile: 'poetry.lock',
    program: 'poetry',
    install: ['install', '--no-interaction'],
    frozen: ['install', '--no-interaction'],
    lock: ['lock'],
  },
  {
    lockfile: 'pdm.lock',
    program: 'pdm',
    install: ['install'],
    frozen: ['install', '--check'],
    lock: ['lock', '--update-reuse'],
  },
];
/** The extras and groups in which projects list the tools that check them. */
const FOR_CHECKS = /^(dev|tests?|testing|lint(ing)?|typ(es|ing))$/;
const listsSchema = z.record(z.string(), z.array(z.unknown())).catch({});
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

/** Installs exactly what the lockfile of the project in `dir` lists, into a new `venv` like the user's `source`. */
export function freshInstall(site: Site, dir: string, venv: string, source: string | undefined): FreshInstall {
  const tool = toolOf(dir);
  if (!tool) return { commands: [], lack: NO_LOCKFILE };
  if (!isOnPath(tool.program, site.env)) return { commands: [], lack: `${tool.program} is not installed` };
  const isUv = tool.program === 'uv';
  const python = source ? join(source, 'bin/python') : 'python3';
  const extras = listsForChecks(dir, 'project.optional-dependencies', source).flatMap((name) => [
    isUv ? '--extra' : '--extras',
    name,
  ]);
  const groups = isUv ? listsForChecks(dir, 'dependency-groups', source).flatMap((name) => ['--group', name]) : [];
  const install = [tool.program, ...tool.frozen, ...(tool.program === 'pdm' ? [] : extras), ...groups];
  // Left to themselves, the others would use an environment outside the worktree.
  return isUv
    ? { commands: [install], download: [...install, '--no-install-workspace'] }
    : { commands: [[python, '-m', 'venv', venv], install] };
}

export function programOf(dir: string): string {
  return toolOf(dir)?.program ?? 'pip';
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
  const extras = listsForChecks(dir, 'project.optional-dependencies');
  return extras.length > 0 ? `[${extras.join(',')}]` : '';
}

/** Those with such a name, and those whose packages the user has all installed in `source`. */
function listsForChecks(dir: string, table: string, source?: string): string[] {
  const normal = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '_');
  const installed = new Set(
    (source ? sitePackages(source) : []).flatMap(namesIn).map((name) => normal(name.replace(/-.*\.dist-info$/, ''))),
  );
  const isInUse = (list: unknown[]): boolean => {
    const names = list.flatMap((entry) => (typeof entry === 'string' && /^[\w.-]+/.exec(entry)?.[0]) || []);
    return names.length > 0 && names.every((name) => installed.has(normal(name)));
  };
  return Object.entries(listsIn(dir, table)).flatMap(([name, list]) =>
    FOR_CHECKS.test(name) || isInUse(list) ? name : [],
  );
}

function listsIn(dir: string, table: string): Record<string, unknown[]> {
  try {
    const manifest = parse(textAt(join(dir, 'pyproject.toml')) ?? '');
    return listsSchema.parse(table.split('.').reduce<unknown>((within, key) => Object(within)[key], manifest));
  } catch {
    // The package manager says what is wrong with it.
    return {};
  }
}
