// What the files of a Python package say. One that cannot be read says nothing: the package manager names its fault.
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { textAt } from '../files.js';

/** The extras and groups in which projects list the tools that check them. */
export const FOR_CHECKS = /^(dev(elop(ment)?)?|tests?|testing|lint(ing)?|typ(es?|ing))$/;

/** In the settings of hatch-vcs, setuptools-scm and PDM. */
const VERSION_FILE = /\b(?:version[-_]file|write_to)["']?\s*[=:]\s*["']?([\w./-]+\.\w+)/g;
const BUILD_STEP =
  /\b(ext[-_]modules|cythonize|maturin|setuptools[-_]rust|versioningit)\b|\.hooks\.(custom|version)\b|^\[tool\.poetry\.build\]/m;

const tableSchema = z.record(z.string(), z.unknown()).catch({});
const listsSchema = z.record(z.string(), z.array(z.unknown())).catch({});
const includeSchema = z.object({ 'include-group': z.string() });
const lockedSchema = z.array(z.object({ name: z.string(), version: z.string() })).catch([]);

export function normalName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, '_');
}

/** The value at a dotted key of the `pyproject.toml` in `dir`. */
export function settingOf(dir: string, key: string, file = 'pyproject.toml'): unknown {
  try {
    const manifest = parse((textAt(join(dir, file)) ?? '').replace(/^\uFEFF/, ''));
    return key.split('.').reduce<unknown>((within, each) => Object(within)[each], manifest);
  } catch {
    return undefined;
  }
}

/** The files that an install writes the package's version to, from its folder. */
export function versionFiles(dir: string): string[] {
  return [...buildSettings(dir).matchAll(VERSION_FILE)].map(([, path = '']) => path);
}

/** Whether an editable install puts more than that among the sources, such as a compiled extension. */
export function buildsInPlace(dir: string): boolean {
  return BUILD_STEP.test(buildSettings(dir));
}

/** Each extra with its requirements. Of those in `setup.py` or `setup.cfg`, only the names for checks are found. */
export function extrasOf(dir: string): Record<string, unknown[]> {
  const older = /extras_require[\s\S]*/i.exec(buildSettings(dir))?.[0] ?? '';
  const names = [...older.matchAll(/(\w+)["']?\]?\s*[=:]/g)].map(([, name = '']) => name);
  return {
    ...Object.fromEntries(names.filter((name) => FOR_CHECKS.test(name)).map((name) => [name, []])),
    ...listsSchema.parse(settingOf(dir, 'tool.poetry.extras')),
    ...listsSchema.parse(settingOf(dir, 'project.optional-dependencies')),
  };
}

/** Each dependency group with its requirements, those of the groups that it includes among them. */
export function groupsOf(dir: string): Record<string, string[]> {
  const groups = Object.entries(listsSchema.parse(settingOf(dir, 'dependency-groups')));
  const byName = new Map(groups.map(([name, list]) => [normalName(name), list]));
  const expand = (name: string, seen: Set<string>): string[] => {
    if (seen.has(name)) return [];
    seen.add(name);
    return (byName.get(name) ?? []).flatMap((entry) =>
      typeof entry === 'string'
        ? entry
        : expand(normalName(includeSchema.safeParse(entry).data?.['include-group'] ?? ''), seen),
    );
  };
  return Object.fromEntries(groups.map(([name]) => [name, expand(normalName(name), new Set())]));
}

/** The groups that only their own package manager reads, as pip can take them. */
export function managersGroupsOf(dir: string): [name: string, requirements: unknown[]][] {
  const locked = lockedSchema.parse(settingOf(dir, 'package', 'poetry.lock'));
  const pinned = (name: string): string => {
    const [only, ...others] = locked.filter((each) => normalName(each.name) === normalName(name));
    return only && others.length === 0 ? `${name}==${only.version}` : name;
  };
  // One from a folder or a repository is not the package of that name on the index.
  const onIndex = (table: unknown): string[] =>
    Object.entries(tableSchema.parse(table)).flatMap(([name, wanted]) =>
      typeof wanted === 'string' || (Object(wanted).version && !Object(wanted).source) ? pinned(name) : [],
    );
  return [
    ...Object.entries(poetryGroups(dir)).map(([name, group]): [string, string[]] => [
      name,
      onIndex(Object(group).dependencies),
    ]),
    ['dev', onIndex(settingOf(dir, 'tool.poetry.dev-dependencies'))],
    ...Object.entries(listsSchema.parse({ dev: settingOf(dir, 'tool.uv.dev-dependencies') })),
    ...Object.entries(listsSchema.parse(settingOf(dir, 'tool.pdm.dev-dependencies'))),
  ];
}

export function poetryGroups(dir: string): Record<string, unknown> {
  return tableSchema.parse(settingOf(dir, 'tool.poetry.group'));
}

function buildSettings(dir: string): string {
  return ['pyproject.toml', 'setup.cfg', 'setup.py'].map((name) => textAt(join(dir, name)) ?? '').join('\n');
}
