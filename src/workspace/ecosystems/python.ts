import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import type { Environment } from '../../system/process.js';
import { digest, namesIn, textAt } from '../files.js';
import { copyRelocated, type Moves, relocatedPath } from '../relocate.js';
import { type Command, isIn, isSample, type Project, type Site } from './ecosystem.js';

const MANIFEST = /^(pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm)\.lock)$/;
const REQUIREMENTS = /^((dev|test)[-_])?requirements([-_.](dev|tests?))?\.txt$/;
const NAMES_PATHS =
  /^(bin\/[^/]+|pyvenv\.cfg)$|site-packages\/([^/]+\.(pth|egg-link)|_[^/]*\.py|[^/]+\/direct_url\.json)$/;
const editableSchema = z.object({
  url: z.string().startsWith('file:///'),
  dir_info: z.object({ editable: z.literal(true) }),
});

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
  const projects =
    found.length > 0
      ? found
      : active && isVenv(active)
        ? [project(site, '.', own('.'), '.venv', active)]
        : outermost.map((path) => project(site, path, own(path), join(path, '.venv')));
  // The first project's environment wins, and should be the one that the user has activated.
  projects.sort((a, b) => Number(b.sources[0] === active) - Number(a.sources[0] === active));
  return projects.filter(({ folders }) => !site.files.some((file) => folders.some((folder) => isIn(file, folder))));
}

function project(site: Site, path: string, manifests: string[], folder: string, source?: string): Project {
  const venv = join(site.dir, folder);
  const has = (name: string): boolean => manifests.includes(join(path, name));
  return {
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
    needsInstall: false,
    install: () => installCommands(site, path, manifests, venv),
    lock: has('uv.lock')
      ? ['uv', 'lock']
      : has('poetry.lock')
        ? ['poetry', 'lock']
        : has('pdm.lock')
          ? ['pdm', 'lock', '--update-reuse']
          : undefined,
    env: (current) => environment(current, venv, source ? undefined : join(site.dir, path)),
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

function installCommands(site: Site, path: string, manifests: string[], venv: string): Command[] {
  const here = manifests.filter((file) => dirname(file) === path).map((file) => basename(file));
  if (here.includes('uv.lock') && isOnPath('uv', site.env)) return [['uv', 'sync', '--inexact']];
  // The user has no environment of their own, so what they have installed for the system's Python should count.
  const create = isVenv(venv) ? [] : [['python3', '-m', 'venv', '--system-site-packages', venv]];
  if (here.includes('poetry.lock') && isOnPath('poetry', site.env))
    return [...create, ['poetry', 'install', '--no-interaction']];

  const editables = create.length > 0 ? [join(site.dir, path)] : editableFolders(venv, site.dir);
  const wanted = [
    ...manifests
      .filter((file) => REQUIREMENTS.test(basename(file)) && (here.length === 0 || dirname(file) === path))
      .flatMap((file) => ['-r', join(site.dir, file)]),
    ...(editables.length > 0 ? editables : [join(site.dir, path)])
      .filter(isPackage)
      .flatMap((dir) => ['-e', dir + testExtras(dir)]),
  ];
  if (wanted.length === 0) return create;
  const python = join(venv, 'bin/python');
  const isFromUv = /^uv = /m.test(textAt(join(venv, 'pyvenv.cfg')) ?? '');
  const pip = isFromUv
    ? ['uv', 'pip', 'install', '--python', python]
    : [python, '-m', 'pip', 'install', '--disable-pip-version-check'];
  return [...create, [...pip, ...wanted]];
}

/** The worktree's packages that are installed in editable mode. */
function editableFolders(venv: string, dir: string): string[] {
  const sitePackages = namesIn(join(venv, 'lib')).map((version) => join(venv, 'lib', version, 'site-packages'));
  const records = sitePackages.flatMap((each) =>
    namesIn(each).map((name) => textAt(join(each, name, 'direct_url.json'))),
  );
  return records
    .flatMap((text) => editableSchema.safeParse(JSON.parse(text ?? 'null')).data ?? [])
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

/** With `sources`, the worktree's code comes before an editable install in an environment that Troupe cannot copy. */
function environment(current: Environment, venv: string, sources: string | undefined): Environment {
  const before = (list: string | undefined, dir: string): string => (list ? dir + delimiter + list : dir);
  const code = sources && (existsSync(join(sources, 'src')) ? join(sources, 'src') : sources);
  return {
    PATH: before(current.PATH, join(venv, 'bin')),
    VIRTUAL_ENV: venv,
    UV_PROJECT_ENVIRONMENT: undefined,
    // By default uv hard-links files from its cache, and so shares them with the user's install.
    UV_LINK_MODE: 'copy',
    ...(code && { PYTHONPATH: before(current.PYTHONPATH, code) }),
  };
}

function isVenv(dir: string): boolean {
  return existsSync(join(dir, 'pyvenv.cfg'));
}

function isOnPath(program: string, env: Environment): boolean {
  return (env.PATH ?? '').split(delimiter).some((dir) => existsSync(join(dir, program)));
}
