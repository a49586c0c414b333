// Which packages a Python project lists, and which of them a worktree will have.
import { join, relative } from 'node:path';
import { z } from 'zod';
import { isRecord } from '../../../contract/source/source.js';
import type { Project } from '../../../workspace/ecosystems/ecosystem.js';
import { sitePackages } from '../../../workspace/ecosystems/python-install.js';
import { namesIn } from '../../../workspace/files.js';
import { type ProjectFiles, pathFrom } from '../../project-files.js';
import { optionValues } from '../model.js';

/** The options with which uv is asked for more lists. */
export const UV_LISTS = /--all-(extras|groups|packages)|--(extra|group)[ =][\w-]+/g;

const anyTable = z.record(z.string(), z.unknown());

export interface PackageList {
  name: string;
  kind: 'main' | 'extra' | 'group';
  packages: string[];
}

/** Empty where the file has no such table. */
export function tableAt(
  files: ProjectFiles,
  dir: string,
  name: string,
  file = 'pyproject.toml',
): Record<string, unknown> {
  const whole: unknown = files.data(pathFrom(dir, file), 'toml', anyTable);
  const keys = name.split('.').filter(Boolean);
  const table = keys.reduce((within, key) => (isRecord(within) ? within[key] : undefined), whole);
  return isRecord(table) ? table : {};
}

export function packageLists(files: ProjectFiles, dir: string): PackageList[] {
  const table = (name: string): Record<string, unknown> => tableAt(files, dir, name);
  const groups = table('dependency-groups');
  const namesOf = (list: unknown, depth = 0): string[] =>
    (Array.isArray(list) && depth < 4 ? list : []).flatMap((entry: unknown) =>
      isRecord(entry) ? namesOf(groups[String(entry['include-group'])], depth + 1) : packageName(String(entry)),
    );
  const lists = (kind: PackageList['kind'], from: Record<string, unknown>): PackageList[] =>
    Object.entries(from).map(([name, list]) => ({ name, kind, packages: namesOf(list) }));
  const poetrys = Object.values(table('tool.poetry.group')).flatMap((group) =>
    isRecord(group) && !group.optional ? [group.dependencies] : [],
  );
  const poetrysNames = [table('tool.poetry.dev-dependencies'), ...poetrys].filter(isRecord).flatMap(Object.keys);
  const dev = [
    table('tool.uv')['dev-dependencies'],
    ...Object.values(table('tool.pdm.dev-dependencies')),
    poetrysNames,
  ];
  const main = [table('project').dependencies, Object.keys(table('tool.poetry.dependencies'))];
  return [
    { name: '', kind: 'main', packages: main.flatMap((list) => namesOf(list)) },
    { name: 'dev', kind: 'group', packages: dev.flatMap((list) => namesOf(list)) },
    ...lists('group', groups),
    ...lists('extra', table('project.optional-dependencies')),
  ];
}

/** Those of the lists that a package manager installs, given these options. */
export function listsInstalled(files: ProjectFiles, dir: string, words: readonly string[]): PackageList[] {
  const defaults = tableAt(files, dir, 'tool.uv')['default-groups'] ?? ['dev'];
  const hasAllGroups = defaults === 'all' || words.includes('--all-groups') || /^(poetry|pdm)$/.test(words[0] ?? '');
  const groups = [
    ...(Array.isArray(defaults) && /^(uv|poetry|pdm)$/.test(words[0] ?? '') && !words.includes('pip') ? defaults : []),
    ...optionValues(words, '--group', '--only-group'),
  ];
  const extras = [
    ...optionValues(words, '--extra', '--extras'),
    ...words.flatMap((word) => /\[(.*)\]$/.exec(word)?.[1]?.split(',') ?? []),
  ];
  return packageLists(files, dir).filter(({ name, kind }) => {
    if (kind === 'group') return hasAllGroups || groups.some((each) => String(each).split(':').at(-1) === name);
    return kind === 'main' || words.includes('--all-extras') || extras.includes(name);
  });
}

/** What a worktree gets: a copy of the user's environment, or else what is installed for it. */
export function packagesInWorktree(files: ProjectFiles, dir: string, project: Project): Set<string> {
  const [venv] = project.sources;
  if (venv)
    return new Set(
      [...sitePackages(venv), join(venv, 'bin')]
        .flatMap(namesIn)
        .flatMap((name) => packageName(name.replace(/-\d.*/, ''))),
    );
  const install = project.install() ?? [];
  const required = new Set(optionValues(install, '-r').map((file) => relative(files.root, file)));
  for (const file of required)
    for (const [, other = ''] of files.text(file).matchAll(/^-r *(\S+)/gm)) required.add(pathFrom(file, '..', other));
  return new Set([
    ...listsInstalled(files, dir, install).flatMap(({ packages }) => packages),
    // pip is given a group's requirements one by one.
    ...(install.includes('pip') ? install.slice(install.indexOf('install') + 1).flatMap(packageName) : []),
    ...[...required].flatMap((file) => files.text(file).split('\n').flatMap(packageName)),
  ]);
}

/** The package that a requirement names, and the tool that one of its plugins brings along. */
function packageName(requirement: string): string[] {
  const name = /^\s*([a-z\d][\w.-]*)/i.exec(requirement)?.[1]?.toLowerCase().replace(/[_.]/g, '-');
  return name ? [name, ...(/^(pytest|flake8|tox)(?=-)/.exec(name)?.slice(1) ?? [])] : [];
}
