import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { jsonOf } from '../../common/json.js';
import { namesIn, textAt } from '../files.js';
import { relocatedPath } from '../relocate.js';
import { type Command, type FreshInstall, isOnPath, NO_LOCKFILE, type Site } from './ecosystem.js';
import {
  extrasOf,
  FOR_CHECKS,
  groupsOf,
  managersGroupsOf,
  normalName,
  poetryGroups,
  settingOf,
} from './python-manifest.js';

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
type Tool = (typeof TOOLS)[number];
const originSchema = z.object({
  url: z.string().startsWith('file:///'),
  dir_info: z.object({ editable: z.boolean().optional() }),
});

/** A project in a worktree. The paths are absolute. */
export interface PythonProject {
  dir: string;
  venv: string;
  /** The user's environment. */
  source: string | undefined;
  requirements: string[];
  /** The folders of the packages whose install makes files among their sources. */
  generating: string[];
}

/** Installs what the project asks for into its environment, with the tools for its checks. */
export function installCommand(site: Site, project: PythonProject, isChanged = false): Command | undefined {
  if (project.source && !isChanged && !toolOf(project.dir) && !lacksTestRunner(project)) {
    // The user's environment works as it is, and a tool that they do without might break it.
    const own = editables(site, project, false);
    return own.length > 0 ? pip(project.venv, own) : undefined;
  }
  const tool = usableTool(site, project.dir);
  if (tool) return [tool.program, ...tool.install, ...flagsOf(tool, project)];
  const wanted = [...requirementFiles(project), ...editables(site, project, true), ...toolLists(project.dir).flat()];
  return wanted.length > 0 ? pip(project.venv, wanted) : undefined;
}

export function installInParts(site: Site, project: PythonProject): Command[] {
  const tool = usableTool(site, project.dir);
  if (tool) {
    const isAll = listFlags(tool, project).length === 0;
    return isAll ? [] : [[tool.program, ...tool.install, ...rebuildFlags(tool, project)]];
  }
  const needed = [...requirementFiles(project), ...editables(site, project, false)];
  const packages = packagesOf(site, project);
  // By their names, since the package may be what cannot be built. The index has a release under its own name.
  const own = packages.map((dir) => normalName(String(settingOf(dir, 'project.name'))));
  const others = (list: unknown[]): string[] => requirementsIn(list).filter((entry) => !own.includes(nameOf(entry)));
  const listed = packages.flatMap((dir) => {
    const extras = extrasOf(dir);
    const named = forChecks(extras).map((name) =>
      extras[name]?.length ? others(extras[name]) : ['-e', `${dir}[${name}]`],
    );
    return [others([settingOf(dir, 'project.dependencies')].flat()), ...named];
  });
  const tools = [...listed, ...toolLists(project.dir).map(others)].filter((list) => list.length > 0);
  const parts = tools.length > 0 ? [needed, ...tools].filter((part) => part.length > 0) : [];
  return parts.map((part) => pip(project.venv, part));
}

/** Installs exactly what the project's lockfile lists, into a new environment like the user's. */
export function freshInstall(site: Site, project: PythonProject): FreshInstall {
  const { dir, venv, source } = project;
  const tool = toolOf(dir);
  if (!tool) return { commands: [], lack: NO_LOCKFILE };
  if (!isOnPath(tool.program, site.env)) return { commands: [], lack: `${tool.program} is not installed` };
  // A sandbox has the interpreter, and not the user's environment.
  const linked = source && join(source, 'bin/python');
  const python = linked && existsSync(linked) ? realpathSync(linked) : 'python3';
  const install = [tool.program, ...tool.frozen, ...flagsOf(tool, project)];
  // Left to themselves, the others would use an environment outside the worktree.
  return tool.program === 'uv'
    ? { commands: [install], download: [...install, '--no-install-workspace'] }
    : { commands: [[python, '-m', 'venv', venv], install] };
}

/** Whether the project lists pytest for its checks, and its environment cannot import it. */
export function lacksTestRunner({ dir, venv, requirements }: PythonProject): boolean {
  if (/^include-system-site-packages = true/m.test(textAt(join(venv, 'pyvenv.cfg')) ?? '')) return false;
  const listed = [
    ...Object.entries(extrasOf(dir)).flatMap(([name, list]) => (FOR_CHECKS.test(name) ? list : [])),
    ...toolLists(dir).flat(),
    ...requirements.map(textAt),
  ];
  return /^pytest\b/m.test(listed.join('\n')) && !installedIn(venv).has('pytest');
}

/** The folders of the worktree's packages that were installed without `-e`, and so hold the code of that day. */
export function installedAsCopies(venv: string, dir: string): string[] {
  return ownPackages(venv, dir).flatMap(({ folder, isEditable }) => (isEditable ? [] : folder));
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

function toolOf(dir: string): Tool | undefined {
  return TOOLS.find(({ lockfile }) => existsSync(join(dir, lockfile)));
}

/** Many a library of Poetry's commits no lockfile. */
function usableTool(site: Site, dir: string): Tool | undefined {
  const tool = toolOf(dir) ?? TOOLS.find(({ program }) => program === 'poetry' && settingOf(dir, 'tool.poetry'));
  return tool && isOnPath(tool.program, site.env) ? tool : undefined;
}

function flagsOf(tool: Tool, project: PythonProject): string[] {
  return [...listFlags(tool, project), ...rebuildFlags(tool, project)];
}

function listFlags({ program }: Tool, { dir, source }: PythonProject): string[] {
  const each = (flag: string, names: string[]): string[] => names.flatMap((name) => [flag, name]);
  const extras = forChecks(extrasOf(dir), source);
  if (program === 'uv') return [...each('--extra', extras), ...each('--group', forChecks(groupsOf(dir), source))];
  if (program !== 'poetry') return [];
  const optional = Object.entries(poetryGroups(dir)).flatMap(([name, group]) =>
    FOR_CHECKS.test(name) && Object(group).optional ? name : [],
  );
  return [...each('--extras', extras), ...each('--with', optional)];
}

/** uv remembers that it has built a package at this path, though the files that the build made are gone. */
function rebuildFlags({ program }: Tool, { generating }: PythonProject): string[] {
  const names = program === 'uv' ? generating.map((dir) => settingOf(dir, 'project.name')) : [];
  return names.flatMap((name) => (typeof name === 'string' ? `--reinstall-package=${name}` : []));
}

function pip(venv: string, wanted: string[]): Command {
  const python = join(venv, 'bin/python');
  // An environment that uv made has no pip.
  if (/^uv = /m.test(textAt(join(venv, 'pyvenv.cfg')) ?? ''))
    return ['uv', 'pip', 'install', '--python', python, ...wanted];
  return [python, '-m', 'pip', 'install', '--disable-pip-version-check', ...wanted];
}

function requirementFiles({ requirements }: PythonProject): string[] {
  return requirements.flatMap((file) => ['-r', file]);
}

function packagesOf(site: Site, { dir, venv }: PythonProject): string[] {
  const installed = ownPackages(venv, site.dir).map(({ folder }) => folder);
  return (installed.length > 0 ? installed : [dir]).filter(isPackage);
}

function editables(site: Site, project: PythonProject, withExtras: boolean): string[] {
  return packagesOf(site, project).flatMap((dir) => {
    const extras = withExtras ? forChecks(extrasOf(dir)) : [];
    return ['-e', extras.length > 0 ? `${dir}[${extras.join(',')}]` : dir];
  });
}

/** The requirements of each group for checks. Only pip 25.1 and later could be given a group's name. */
function toolLists(dir: string): string[][] {
  return [...Object.entries(groupsOf(dir)), ...managersGroupsOf(dir)]
    .filter(([name]) => FOR_CHECKS.test(name))
    .map(([, list]) => requirementsIn(list))
    .filter((list) => list.length > 0);
}

function requirementsIn(list: unknown[]): string[] {
  return list.flatMap((entry) => (typeof entry === 'string' && /^\w/.test(entry) ? entry : []));
}

function nameOf(requirement: string): string {
  return normalName(requirement.replace(/[^\w.-].*/s, ''));
}

/** The installed packages that came from a folder of the worktree `dir`. */
function ownPackages(venv: string, dir: string): { folder: string; isEditable: boolean }[] {
  return sitePackages(venv)
    .flatMap((each) => namesIn(each).map((name) => textAt(join(each, name, 'direct_url.json'))))
    .flatMap((text) => (text && originSchema.safeParse(jsonOf(text)).data) || [])
    .flatMap(({ url, dir_info }) => {
      const folder = relocatedPath(fileURLToPath(url), [[dir, dir]]);
      return folder ? { folder, isEditable: dir_info.editable === true } : [];
    });
}

function isPackage(dir: string): boolean {
  return (
    existsSync(join(dir, 'setup.py')) || /^\[(project|build-system)\]/m.test(textAt(join(dir, 'pyproject.toml')) ?? '')
  );
}

/** Those with such a name, and those whose packages the user has all installed in `source`. */
function forChecks(lists: Record<string, unknown[]>, source?: string): string[] {
  const installed = source ? installedIn(source) : new Set();
  const isInUse = (list: unknown[]): boolean => {
    const names = requirementsIn(list).map(nameOf);
    return names.length > 0 && names.every((name) => installed.has(name));
  };
  return Object.entries(lists).flatMap(([name, list]) => (FOR_CHECKS.test(name) || isInUse(list) ? name : []));
}

function installedIn(venv: string): Set<string> {
  const names = sitePackages(venv).flatMap(namesIn);
  return new Set(names.map((name) => normalName(name.replace(/-.*\.dist-info$/, ''))));
}
