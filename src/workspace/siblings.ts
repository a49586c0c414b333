import { existsSync, symlinkSync } from 'node:fs';
import { basename, dirname, join, normalize, relative, resolve } from 'node:path';
import { isRecord } from '../contract/source/source.js';
import { isSample, type Site } from './ecosystems/ecosystem.js';
import { bytesAt, entryAt, textAt } from './files.js';
import { DEPENDENCY_LISTS, parsePackageJson } from './package-json.js';

const GRADLE_PATH = /\b(?:includeBuild|file)[\s(]*["'](\.\.[^"']*)/g;
/** How each kind of manifest names a dependency by its path. */
const BY_PATH: Record<string, RegExp> = {
  'go.mod': /=>\s*"?(\.\.[^\s"]*)/g,
  'go.work': /(?:^\s*(?:use\s+)?|=>\s*)"?(\.\.[^\s"]*)/gm,
  'Cargo.toml': /\bpath\s*=\s*["'](\.\.[^"']*)/g,
  'pyproject.toml': /\bpath\s*=\s*["'](\.\.[^"']*)/g,
  'pom.xml': /<(?:relativePath|module)>\s*(\.\.[^<\s]*)/g,
  'settings.gradle': GRADLE_PATH,
  'settings.gradle.kts': GRADLE_PATH,
  'requirements.txt': /^(?:-e\s+)?(?:file:)?(\.\.[^\s[]*)/gm,
};
const MANIFESTS = ['package.json', ...Object.keys(BY_PATH)];
/** One level up is the worktree's own slot, and two its pool. Anything higher is shared with other repositories. */
const WITHIN_REACH = /^(\.\.\/){1,2}(?!\.\.(\/|$)|\d+(\/|$))[^/]+/;

export function isOutside(path: string): boolean {
  return normalize(path).split('/')[0] === '..';
}

/**
 * What lies outside the checkout and is `declared`, or depended on by its manifests or by theirs, as paths from its top.
 */
export function findSiblings({ root, dir, files }: Site, declared: readonly string[] = []): string[] {
  const manifests = files.filter((file) => MANIFESTS.includes(basename(file)) && !isSample(dirname(file)));
  const isThere = (path: string): boolean => WITHIN_REACH.test(path) && existsSync(join(root, path));
  const named = (top: string, file: string): string[] =>
    pathsIn(join(top, file))
      .map((path) => relative(root, resolve(root, dirname(file), path)))
      .filter(isThere);
  const tops = declared.flatMap((pattern) => WITHIN_REACH.exec(normalize(pattern))?.[0] ?? []).filter(isThere);
  const found = new Set([...tops, ...manifests.flatMap((file) => named(dir, file))]);
  for (const sibling of found)
    for (const path of MANIFESTS.flatMap((name) => named(root, join(sibling, name)))) found.add(path);
  return [...found];
}

/** Makes each path lead from the worktree to where it leads from the checkout. */
export function linkSiblings({ root, dir }: Pick<Site, 'root' | 'dir'>, siblings: readonly string[]): void {
  for (const top of siblings.map((path) => WITHIN_REACH.exec(path)?.[0] ?? ''))
    if (!entryAt(join(dir, top))) symlinkSync(join(root, top), join(dir, top));
}

function pathsIn(manifest: string): string[] {
  const pattern = BY_PATH[basename(manifest)];
  if (pattern) return [...(textAt(manifest) ?? '').matchAll(pattern)].map(([, path = '']) => path);
  const fields = parsePackageJson(bytesAt(manifest)) ?? {};
  return DEPENDENCY_LISTS.map((list) => fields[list])
    .flatMap((list) => (isRecord(list) ? Object.values(list) : []))
    .flatMap((version) => /^(?:file:|link:|portal:)?(\.\..*)/.exec(String(version))?.[1] ?? []);
}
