import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, join, relative } from 'node:path';
import type { Environment } from '../../system/process.js';
import { digest, textAt } from '../files.js';
import { copyRelocated, type Moves } from '../relocate.js';
import { isIn, isSample, type Project, type Site } from './ecosystem.js';
import { isVenv, poetryVenv, VENV_NAMES } from './python-env.js';
import {
  freshInstall,
  installCommand,
  installedAsCopies,
  installInParts,
  lacksTestRunner,
  lockCommand,
  programOf,
  sitePackages,
} from './python-install.js';
import { buildsInPlace, versionFiles } from './python-manifest.js';

const MANIFEST = /^(pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm)\.lock)$/;
/** Matches from the end of the folder whose project it serves. */
const REQUIREMENTS =
  /(^|\/)((tests?\/|(dev|tests?)[-_])?requirements([-_.](dev|lint|tests?|testing))?|requirements\/(base|dev|lint|tests?|testing))\.txt$/;
const COMPILED = /\.(c|cc|cpp|cxx|h|hpp|pxd|pxi|pyx|rs)$/;
const NAMES_PATHS =
  /^(bin\/[^/]+|pyvenv\.cfg)$|site-packages\/([^/]+\.(pth|egg-link)|_[^/]*\.py|[^/]+\/direct_url\.json)$/;

/** A project is a virtual environment of the user's or, if there is none, each outermost folder with a manifest. */
export function pythonProjects(site: Site): Project[] {
  const manifests = site.files.filter((path) => MANIFEST.test(basename(path)) || REQUIREMENTS.test(path));
  if (manifests.length === 0 && !site.files.some((path) => path.endsWith('.py'))) return [];
  const dirs = [...new Set(manifests.map(folderOf))].sort((a, b) => a.length - b.length);
  const outermost = dirs.filter((dir) => !isSample(dir) && !dirs.some((other) => other !== dir && isIn(dir, other)));
  const own = (path: string): string[] =>
    manifests.filter((file) => isIn(file, path) && !isSample(relative(path, folderOf(file))));

  const found = [...new Set(['.', ...dirs])].flatMap((path) => {
    const folder = VENV_NAMES.map((name) => join(path, name)).find((each) => isVenv(join(site.root, each)));
    return folder ? [project(site, path, own(path), folder, join(site.root, folder))] : [];
  });
  const active = site.env.VIRTUAL_ENV;
  if (found.length === 0 && active && isVenv(active)) found.push(project(site, '.', own('.'), '.venv', active));
  const elsewhere = (path: string): Project =>
    project(site, path, own(path), join(path, '.venv'), poetryVenv(join(site.root, path), site.env));
  const projects = found.length > 0 ? found : outermost.map(elsewhere);
  // The first project's environment wins, and should be the one that the user has activated.
  projects.sort((a, b) => Number(b.sources[0] === active) - Number(a.sources[0] === active));
  return projects.filter(({ folders }) => !site.files.some((file) => folders.some((folder) => isIn(file, folder))));
}

function project(site: Site, path: string, manifests: string[], folder: string, source?: string): Project {
  const venv = join(site.dir, folder);
  const dir = join(site.dir, path);
  const beside = manifests.filter((file) => folderOf(file) === path);
  const requirements = (beside.length > 0 ? beside : manifests).flatMap((file) =>
    REQUIREMENTS.test(file) ? join(site.dir, file) : [],
  );
  const packages = [...new Set(manifests.map(folderOf))];
  const versionsOf = (each: string): string[] =>
    versionFiles(join(site.dir, each))
      .map((file) => join(each, file))
      .filter((file) => isUntrackedSource(site, file));
  const versions = [...new Set(packages.flatMap(versionsOf))];
  const building = packages.filter((each) => buildsInPlace(join(site.dir, each)));
  const generating = packages.filter((each) => building.includes(each) || versionsOf(each).length > 0);
  const compiled = site.files.filter((file) => COMPILED.test(file) && building.some((each) => isIn(file, each)));
  const own = { dir, venv, source, requirements, generating: generating.map((each) => join(site.dir, each)) };
  return {
    program: programOf(dir),
    path,
    folders: [folder, ...versions],
    buildsInPlace: building.length > 0,
    sources: source ? [source] : [],
    demands: (top) =>
      digest([...manifests, ...compiled].map((file) => textAt(join(top, file))?.replaceAll('\r\n', '\n'))),
    async copy() {
      if (!source) return false;
      const moves = [...formerPlaces(source, folder, site.dir), ...site.moves];
      await copyRelocated(source, venv, { ...site, moves, namesPaths: (file) => NAMES_PATHS.test(file) });
      const made = versions.filter((file) => existsSync(join(site.root, file)));
      for (const file of made) await copyRelocated(join(site.root, file), join(site.dir, file), site);
      const isWhole = made.length === versions.length && building.length === 0 && !lacksTestRunner(own);
      return isWhole && installedAsCopies(venv, site.dir).length === 0;
    },
    // The user has no environment of their own, so what they have installed for the system's Python should count.
    scaffold: source ? undefined : ['python3', '-m', 'venv', '--system-site-packages', venv],
    needsInstall: false,
    install: (isChanged) => installCommand(site, own, isChanged),
    installInParts: () => installInParts(site, own),
    fresh: () => freshInstall(site, own),
    scripts: [],
    lock: lockCommand(dir),
    env(current) {
      // The worktree's code comes before a copy of the user's, and before what a `pytest` of the system's has beside it.
      const first = source ? installedAsCopies(venv, site.dir).map(codeIn) : [codeIn(dir), ...sitePackages(venv)];
      const search = first.length > 0 && { PYTHONPATH: prepend(first, current.PYTHONPATH) };
      return { ...activation(current, venv, source), ...search };
    },
  };
}

function folderOf(manifest: string): string {
  return REQUIREMENTS.test(manifest) ? manifest.replace(REQUIREMENTS, '') || '.' : dirname(manifest);
}

/** Whether git lacks this file, and has its folder: so it is reached through no link, and lies in the worktree. */
function isUntrackedSource({ files }: Site, path: string): boolean {
  return !files.some((file) => isIn(file, path)) && files.some((file) => dirname(file) === dirname(path));
}

/** A virtual environment names the place where it was made, which a moved or copied checkout has left. */
function formerPlaces(source: string, folder: string, dir: string): Moves {
  const made =
    /^\s*(?:export )?VIRTUAL_ENV=["']?(\/[^"'\n]+)/m.exec(textAt(join(source, 'bin/activate')) ?? '')?.[1] ?? source;
  const venv = [made, join(dir, folder)] as const;
  const isInCheckout = made !== source && made.endsWith(`/${folder}`);
  return isInCheckout ? [venv, [made.slice(0, -folder.length - 1), dir]] : [venv];
}

function activation(current: Environment, venv: string, source: string | undefined): Environment {
  // A tool of the user's own environment would test the user's own code.
  const others = current.PATH?.split(delimiter).filter((dir) => !source || dir !== join(source, 'bin'));
  return {
    PATH: prepend([join(venv, 'bin')], others?.join(delimiter)),
    VIRTUAL_ENV: venv,
    UV_PROJECT_ENVIRONMENT: basename(venv) === '.venv' ? undefined : venv,
    // By default uv hard-links files from its cache, and so shares them with the user's install.
    UV_LINK_MODE: 'copy',
  };
}

function codeIn(dir: string): string {
  return existsSync(join(dir, 'src')) ? join(dir, 'src') : dir;
}

function prepend(dirs: string[], list: string | undefined): string {
  return [...dirs, ...(list ? [list] : [])].join(delimiter);
}
