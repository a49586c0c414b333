import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { isRecord } from '../../contract/source/source.js';
import type { Environment } from '../../system/process.js';
import { bytesAt, digest, textAt } from '../files.js';
import { isLockfile } from '../lockfiles.js';
import { DEPENDENCY_LISTS, parsePackageJson } from '../package-json.js';
import { copyRelocated } from '../relocate.js';
import { isCache } from '../stamp.js';
import { parentsOf } from '../trees.js';
import { type Command, isIn, isSample, NO_LOCKFILE, type Project, type Site } from './ecosystem.js';
import { npmInTwo, ONLY_SETS_HOOKS } from './npm-in-two.js';

interface Manager {
  lockfiles: string[];
  install: Command;
  frozen: Command;
  lock: Command;
  env?: Environment;
}

const NPM_FLAGS = ['--include=dev', '--prefer-offline', '--no-audit', '--no-fund'];
const NPM_INSTALL = ['npm', 'install', ...NPM_FLAGS];
// By default both take over a minute to find that there is no network.
const BRIEF_RETRY = ['--fetch-retries=1', '--fetch-retry-mintimeout=1000'];
const PNPM_INSTALL = [
  'pnpm',
  'install',
  '--no-frozen-lockfile',
  '--prefer-offline',
  '--config.confirmModulesPurge=false',
];
const NPM: Manager = {
  lockfiles: ['package-lock.json', 'npm-shrinkwrap.json'],
  install: NPM_INSTALL,
  frozen: ['npm', 'ci', ...NPM_FLAGS, ...BRIEF_RETRY],
  lock: [...NPM_INSTALL, '--package-lock-only', '--ignore-scripts'],
};
// By default pnpm and bun hard-link files from a store, and so share them with the user's install.
const MANAGERS: Record<string, Manager> = {
  pnpm: {
    lockfiles: ['pnpm-lock.yaml'],
    install: PNPM_INSTALL,
    frozen: ['pnpm', 'install', '--frozen-lockfile', '--prefer-offline', ...BRIEF_RETRY],
    lock: [...PNPM_INSTALL, '--lockfile-only', '--ignore-scripts'],
    env: { npm_config_package_import_method: 'clone-or-copy', pnpm_config_package_import_method: 'clone-or-copy' },
  },
  yarn: {
    lockfiles: ['yarn.lock'],
    install: ['yarn', 'install'],
    frozen: ['yarn', 'install', '--frozen-lockfile'],
    lock: ['yarn', 'install'],
    env: { YARN_ENABLE_IMMUTABLE_INSTALLS: 'false', YARN_NM_MODE: 'classic' },
  },
  bun: {
    lockfiles: ['bun.lock', 'bun.lockb'],
    install: ['bun', 'install', '--backend=copyfile'],
    frozen: ['bun', 'install', '--frozen-lockfile', '--backend=copyfile'],
    lock: ['bun', 'install', '--lockfile-only'],
  },
  npm: NPM,
};
/** What Yarn 2 and later install beside `node_modules`, or in its place. */
const BERRY_INSTALL = [
  '.pnp.cjs',
  '.pnp.data.json',
  '.pnp.js',
  '.pnp.loader.mjs',
  '.yarn/cache',
  '.yarn/install-state.gz',
  '.yarn/unplugged',
];
const LOCKFILES = Object.values(MANAGERS).flatMap((manager) => manager.lockfiles);
const INSTALL_FIELDS = [...DEPENDENCY_LISTS, 'name', 'bin', 'workspaces', 'overrides', 'resolutions', 'pnpm'];
const INSTALL_FILES = /(^|\/)(pnpm-workspace\.yaml|\.npmrc|\.yarnrc\.yml|patches\/[^/]+\.patch)$/;
const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepare'];
const NAMES_PATHS = /(^|\/)\.bin\/[^/]+$|^\.(modules\.yaml|pnpm-workspace-state.*)$/;

/** A project is a package with a lockfile or with no package above it, together with the packages below it. */
export function nodeProjects(site: Site): Project[] {
  const vendored = new Set(
    site.files.filter(isDependency).map((path) => join(path.split('node_modules/')[0] ?? '', '.')),
  );
  const packages = site.files.filter((path) => basename(path) === 'package.json' && !isDependency(path)).map(dirname);
  const all = new Set(packages);
  const above = (path: string): string[] =>
    path === '.' ? [] : ['.', ...parentsOf(path)].filter((dir) => all.has(dir));
  const tops = new Set(
    packages.filter(
      (path) => above(path).length === 0 || LOCKFILES.some((name) => existsSync(join(site.dir, path, name))),
    ),
  );
  const topOf = (path: string): string | undefined => [...above(path), path].findLast((dir) => tops.has(dir));
  return [...tops]
    .filter((top) => !vendored.has(top))
    .map((top) =>
      project(
        site,
        top,
        packages.filter((path) => topOf(path) === top && !vendored.has(path)),
      ),
    )
    .filter(({ path, sources, demands }) => {
      const isWanted = above(path).length === 0 || demands(site.dir) !== demands(site.root);
      return sources.length > 0 || (isWanted && !isSample(path));
    });
}

function project(site: Site, path: string, packages: string[]): Project {
  const manifest = (top: string, dir: string): Record<string, unknown> =>
    parsePackageJson(bytesAt(join(top, dir, 'package.json'))) ?? {};
  const top = manifest(site.dir, path);
  const manager = managerOf(site, path, top);
  const isMonorepo = 'workspaces' in top || existsSync(join(site.dir, path, 'pnpm-workspace.yaml'));
  const inputs = site.files.filter(
    (file) => isIn(file, path) && (isLockfile(file) ? dirname(file) === path : INSTALL_FILES.test(file)),
  );
  const folders = packages.map((dir) => join(dir, 'node_modules'));
  const installed = folders.filter((folder) => existsSync(join(site.root, folder)));
  const needs = (dir: string): string[] => requiredNames(manifest(site.dir, dir));
  const members = packages.filter((dir) => dir === path || (isMonorepo && !isSample(relative(path, dir))));
  const [program = 'npm'] = manager.install;
  const scripts = members.flatMap((dir) =>
    installScripts(manifest(site.dir, dir)).map((name) => ['npm', 'run', name, '--prefix', join(site.dir, dir)]),
  );
  const hasPackages = isMonorepo || needs(path).length > 0 || 'optionalDependencies' in top;
  const isLocked = inputs.some((file) => manager.lockfiles.includes(basename(file)));
  const isBerry = program === 'yarn' && usesBerry(join(site.dir, path), top);
  const beside = (isBerry ? BERRY_INSTALL : [])
    .map((name) => join(path, name))
    .filter((each) => !site.files.some((file) => isIn(file, each)));
  // Berry runs no script before an install.
  const hasWork = hasPackages || scripts.length > 0 || isBerry;
  const download = hasPackages ? [...manager.frozen, isBerry ? '--mode=skip-build' : '--ignore-scripts'] : undefined;
  const unlocked = hasWork ? { commands: [manager.install], lack: NO_LOCKFILE } : { commands: [] };
  return {
    program,
    path,
    folders: [...folders, ...beside],
    sources: installed.map((folder) => join(site.root, folder)),
    demands: (dir) =>
      digest([
        packages.map((each) => manifest(dir, each)).map((fields) => INSTALL_FIELDS.map((field) => fields[field])),
        inputs.map((file) => textAt(join(dir, file))?.replaceAll('\r\n', '\n')),
      ]),
    async copy() {
      for (const folder of installed) {
        await copyRelocated(join(site.root, folder), join(site.dir, folder), {
          ...site,
          skips: (file) => isCache(join(folder, file)),
          namesPaths: (file) => NAMES_PATHS.test(file),
        });
      }
      // Plug'n'Play leaves a `node_modules` that holds only caches.
      if (isBerry && !existsSync(join(site.dir, path, 'node_modules/.yarn-state.yml'))) return false;
      return installed.length > 0 && members.every((dir) => needs(dir).every((name) => isInstalled(site, dir, name)));
    },
    needsInstall: path === '.' || installed.length > 0,
    install: () => (hasWork ? manager.install : undefined),
    fresh() {
      if (!isLocked) return unlocked;
      const inTwo = manager === NPM && download ? npmInTwo(site.dir, path, top, download) : undefined;
      return { commands: [manager.frozen], download, inTwo };
    },
    scripts,
    lock: isLocked ? manager.lock : undefined,
    env: () => manager.env ?? {},
  };
}

function managerOf(site: Site, path: string, manifest: Record<string, unknown>): Manager {
  const dir = join(site.dir, path);
  const named = Object.entries(MANAGERS).find(([name]) => String(manifest.packageManager).startsWith(`${name}@`));
  const lockedIn = (...tops: string[]): Manager | undefined =>
    Object.values(MANAGERS).find(({ lockfiles }) =>
      lockfiles.some((name) => tops.every((top) => existsSync(join(top, path, name)))),
    );
  // A worker that types another manager's command does not thereby change the project's.
  const locked = lockedIn(site.dir, site.root) ?? lockedIn(site.dir);
  return named?.[1] ?? locked ?? (existsSync(join(dir, 'pnpm-workspace.yaml')) ? MANAGERS.pnpm : undefined) ?? NPM;
}

function usesBerry(dir: string, { packageManager }: Record<string, unknown>): boolean {
  const major = /^yarn@(\d+)/.exec(String(packageManager))?.[1];
  if (major) return Number(major) > 1;
  return existsSync(join(dir, '.yarnrc.yml')) || /^__metadata:/m.test(textAt(join(dir, 'yarn.lock')) ?? '');
}

function installScripts({ scripts }: Record<string, unknown>): string[] {
  return INSTALL_SCRIPTS.filter(
    (name) => isRecord(scripts) && scripts[name] && !ONLY_SETS_HOOKS.test(`${scripts[name]}`),
  );
}

function requiredNames({ dependencies, devDependencies }: Record<string, unknown>): string[] {
  return [dependencies, devDependencies].filter(isRecord).flatMap((list) => Object.keys(list));
}

function isInstalled(site: Site, from: string, name: string): boolean {
  return [from, ...parentsOf(from), '.'].some((dir) => existsSync(join(site.dir, dir, 'node_modules', name)));
}

function isDependency(path: string): boolean {
  return path.startsWith('node_modules/') || path.includes('/node_modules/');
}
