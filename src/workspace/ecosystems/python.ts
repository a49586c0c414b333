import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, join, relative } from 'node:path';
import type { Environment } from '../../system/process.js';
import { digest, textAt } from '../files.js';
import { copyRelocated, type Moves } from '../relocate.js';
import { isIn, isSample, type Project, type Site } from './ecosystem.js';
import { freshInstall, installCommand, lockCommand, programOf, sitePackages } from './python-install.js';

const MANIFEST = /^(pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm)\.lock)$/;
const REQUIREMENTS = /^((dev|test)[-_])?requirements([-_.](dev|tests?))?\.txt$/;
const NAMES_PATHS =
  /^(bin\/[^/]+|pyvenv\.cfg)$|site-packages\/([^/]+\.(pth|egg-link)|_[^/]*\.py|[^/]+\/direct_url\.json)$/;

/** A project is a virtual environment of the user's or, if there is none, each outermost folder with a manifest. */
export function pythonProjects(site: Site): Project[] {
  const manifests = site.files.filter((path) => MANIFEST.test(basename(path)) || REQUIREMENTS.test(basename(path)));
  if (manifests.length === 0 && !site.files.some((path) => path.endsWith('.py'))) return [];
  const dirs = [...new Set(manifests.map(dirname))].sort((a, b) => a.length - b.length);
  const outermost = dirs.filter((dir) => !isSample(dir) && !dirs.some((other) => other !== dir && isIn(dir, other)));
  const own = (path: string): string[] =>
    manifests.filter((file) => isIn(file, path) && !isSample(relative(path, dirname(file))));

  const found = [...new Set(['.', ...dirs])].flatMap((path) => {
    const folder = ['.venv', 'venv'].map((name) => join(path, name)).find((each) => isVenv(join(site.root, each)));
    return folder ? [project(site, path, own(path), folder, join(site.root, folder))] : [];
  });
  const active = site.env.VIRTUAL_ENV;
  if (found.length === 0 && active && isVenv(active)) found.push(project(site, '.', own('.'), '.venv', active));
  const projects =
    found.length > 0 ? found : outermost.map((path) => project(site, path, own(path), join(path, '.venv')));
  // The first project's environment wins, and should be the one that the user has activated.
  projects.sort((a, b) => Number(b.sources[0] === active) - Number(a.sources[0] === active));
  return projects.filter(({ folders }) => !site.files.some((file) => folders.some((folder) => isIn(file, folder))));
}

function project(site: Site, path: string, manifests: string[], folder: string, source?: string): Project {
  const venv = join(site.dir, folder);
  const dir = join(site.dir, path);
  const beside = manifests.filter((file) => dirname(file) === path);
  const requirements = (beside.length > 0 ? beside : manifests).filter((file) => REQUIREMENTS.test(basename(file)));
  return {
    program: programOf(dir),
    path,
    folders: [folder],
    sources: source ? [source] : [],
    demands: (top) => digest(manifests.map((file) => textAt(join(top, file))?.replaceAll('\r\n', '\n'))),
    async copy() {
      if (!source) return false;
      const moves = [...formerPlaces(source, folder, site.dir), ...site.moves];
      await copyRelocated(source, venv, { ...site, moves, namesPaths: (file) => NAMES_PATHS.test(file) });
      return true;
    },
    // The user has no environment of their own, so what they have installed for the system's Python should count.
    scaffold: source ? undefined : ['python3', '-m', 'venv', '--system-site-packages', venv],
    needsInstall: false,
    install: () => installCommand(site, dir, requirements, venv),
    fresh: () => freshInstall(site, dir, venv, source),
    scripts: [],
    lock: lockCommand(dir),
    env: (current) => ({ ...activation(current, venv, source), ...(!source && forSystemTools(current, venv, dir)) }),
  };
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

/** A `pytest` of the system's must find the worktree's code and packages before any that are installed beside it. */
function forSystemTools(current: Environment, venv: string, dir: string): Environment {
  const code = existsSync(join(dir, 'src')) ? join(dir, 'src') : dir;
  return { PYTHONPATH: prepend([code, ...sitePackages(venv)], current.PYTHONPATH) };
}

function prepend(dirs: string[], list: string | undefined): string {
  return [...dirs, ...(list ? [list] : [])].join(delimiter);
}

function isVenv(dir: string): boolean {
  return existsSync(join(dir, 'pyvenv.cfg'));
}
