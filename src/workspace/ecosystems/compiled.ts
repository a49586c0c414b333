// These keep packages outside the project, so a worktree needs no install: only a clean room checks the lockfile.
import { basename, dirname, join } from 'node:path';
import type { Environment } from '../../system/process.js';
import { digest, textAt } from '../files.js';
import { downloadedCrates } from './cargo-target.js';
import {
  type BuildFolder,
  type Command,
  isIn,
  isOnPath,
  isSample,
  NO_LOCKFILE,
  type Project,
  type Site,
} from './ecosystem.js';

const GO_SETTINGS = ['.config/go/env', 'Library/Application Support/go/env'];
const CARGO_FOLDER = /^\s*(?:build\.)?(target|build)-dir\s*=\s*["']([^"']*)/gm;

export function goProjects(site: Site): Project[] {
  const { env } = site;
  const modules = foldersWith(site, 'go.mod');
  if (modules.length === 0) return [];
  const files = env.GOENV ? [env.GOENV] : GO_SETTINGS.map((file) => join(env.HOME ?? '/', file));
  const flags = env.GOFLAGS || /^GOFLAGS=(.*)$/m.exec(files.map(textAt).join('\n'))?.[1];
  // Go remembers a pass by the files that the test opened itself, and not by those of a program that it ran.
  const uncached = { GOFLAGS: `-count=1 ${flags ?? ''}`.trim() };
  return modules.map((path) => {
    const isVendored = site.files.includes(join(path, 'vendor/modules.txt'));
    const fetch = isVendored ? undefined : ['go', 'mod', 'download'];
    return project(site, path, 'go', { fetch, lock: ['go', 'list', '-mod=mod', '-test', './...'] }, uncached);
  });
}

export function cargoProjects(site: Site): Project[] {
  const crates = foldersWith(site, 'Cargo.toml');
  const isLocked = (path: string): boolean => site.files.includes(join(path, 'Cargo.lock'));
  const commands = { fetch: ['cargo', 'fetch', '--locked'], lock: ['cargo', 'update', '--workspace'] };
  return crates
    .filter((path) => isLocked(path) || !crates.some((other) => other !== path && isIn(path, other)))
    .map((path) => {
      const found = {
        ...project(site, path, 'cargo', isLocked(path) ? commands : {}, ownCargoFolders(site, path)),
        buildFolders: cargoTargets(site, path),
      };
      return isLocked(path) ? found : { ...found, fresh: () => ({ commands: [], lack: NO_LOCKFILE }) };
    });
}

export function gradleProjects(site: Site): Project[] {
  if (!site.files.some((file) => /(^|\/)(build|settings)\.gradle(\.kts)?$/.test(file))) return [];
  // A daemon ends with the command that started it, perhaps amid another worktree's build. The build cache remembers a
  // pass by the inputs that a test declares.
  const alone = `${site.env.GRADLE_OPTS ?? ''} -Dorg.gradle.daemon=false -Dorg.gradle.caching=false`.trim();
  return [{ ...project(site, '.', 'gradle', {}, { GRADLE_OPTS: alone }), fresh: () => ({ commands: [] }) }];
}

function cargoTargets({ dir, buildDir, files }: Site, path: string): BuildFolder[] {
  const configs = files.filter((file) => /(^|\/)\.cargo\/config(\.toml)?$/.test(file));
  const settings = digest(configs.map((file) => textAt(join(dir, file))));
  const target = join(path, 'target');
  const targets = files.some((file) => isIn(file, target)) ? [buildDir] : [buildDir, join(dir, target)];
  return targets.map((each) => ({ dir: each, settings, packagesIn: downloadedCrates }));
}

/** Cargo's settings may name a build folder outside the project, which all worktrees would share. */
function ownCargoFolders({ env, dir, buildDir }: Site, path: string): Environment {
  const named = (folder: string): RegExpExecArray[] => [
    ...(textAt(join(folder, 'config.toml')) ?? textAt(join(folder, 'config')) ?? '').matchAll(CARGO_FOLDER),
  ];
  const shared = [
    ...named(env.CARGO_HOME ?? join(env.HOME ?? '/', '.cargo')),
    ...['.', path]
      .flatMap((each) => named(join(dir, each, '.cargo')))
      .filter((found) => /^(\/|\.\.)/.test(`${found[2]}`)),
  ];
  const names = shared.map(([, kind]) => (kind === 'target' ? 'CARGO_TARGET_DIR' : 'CARGO_BUILD_BUILD_DIR'));
  return Object.fromEntries(names.map((name) => [name, join(buildDir, name)]));
}

function foldersWith(site: Site, manifest: string): string[] {
  return site.files.flatMap((file) => (basename(file) === manifest && !isSample(dirname(file)) ? dirname(file) : []));
}

function project(
  site: Site,
  path: string,
  program: string,
  { fetch, lock }: { fetch?: Command; lock?: Command },
  env: Environment,
): Project {
  const isUsable = isOnPath(program, site.env);
  return {
    program,
    path,
    folders: [],
    sources: [],
    demands: () => '',
    copy: async () => true,
    needsInstall: false,
    install: () => undefined,
    fresh: () =>
      isUsable
        ? { commands: fetch ? [fetch] : [], download: fetch }
        : { commands: [], lack: `${program} is not installed` },
    scripts: [],
    lock: isUsable ? lock : undefined,
    env: () => env,
  };
}
