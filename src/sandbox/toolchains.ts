// The programs that a user has installed outside the system's folders, which a sandbox may read.
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { SETTINGS_FILE } from '../contract/settings.js';
import type { Environment } from '../system/process.js';
import { isVenv, poetryVenv, VENV_NAMES } from '../workspace/ecosystems/python-env.js';
import { follow, isUnder, statOf } from './mounts.js';
import { pathsInFolder, textOf, type UsersCheckout } from './users-checkout.js';

/** Under the home folder: where version managers and test tools keep programs, and no login. */
const IN_HOME = [
  ...['.nvm', '.volta', '.nodenv', '.pyenv', '.rbenv', '.rvm', '.goenv', '.jenv', '.rustup', '.asdf', '.sdkman'],
  ...['.tool-versions', '.local/lib', '.local/pipx/venvs', '.local/pipx/shared', '.cache/puppeteer'],
];
const IN_DATA = ['fnm', 'mise', 'uv/python', 'uv/tools', 'pnpm/global', 'pypoetry/venv', 'pipx/venvs', 'pipx/shared'];
const IN_CACHE = ['ms-playwright', 'Cypress'];
/** As `troupe init` names a hook that is no file of the project: bare, or in single quotes. */
const HOOK = /(?<=^|\s)\/\S*\/(?:pre-commit|commit-msg)(?=\s|$)|(?<=')\/[^'\n]*\/(?:pre-commit|commit-msg)(?=')/gm;

/** Each holds a path, or a list of them. */
export const PATH_VARIABLES = [
  ...['JAVA_HOME', 'MAVEN_HOME', 'M2_HOME', 'GOROOT', 'RUSTUP_HOME', 'PYENV_ROOT', 'RBENV_ROOT', 'NVM_DIR'],
  ...['VOLTA_HOME', 'ASDF_DIR', 'ASDF_DATA_DIR', 'MISE_DATA_DIR', 'SDKMAN_DIR', 'CONDA_PREFIX', 'DOTNET_ROOT'],
  ...['ANDROID_HOME', 'GEM_HOME', 'GEM_PATH', 'UV_PYTHON_INSTALL_DIR', 'PLAYWRIGHT_BROWSERS_PATH', 'PIP_FIND_LINKS'],
  ...['LD_LIBRARY_PATH', 'PKG_CONFIG_PATH', 'SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS', 'CURL_CA_BUNDLE'],
  ...['REQUESTS_CA_BUNDLE', 'PIP_CERT', 'GIT_SSL_CAINFO', 'CARGO_HTTP_CAINFO', 'NIX_SSL_CERT_FILE', 'LOCALE_ARCHIVE'],
];

/** A folder with `bin` and one of these is a whole installation. */
const BESIDE_BIN = ['lib', 'libexec', 'pkg/tool'];

export function toolchainsOf(env: Environment, home: string, checkout: UsersCheckout): string[] {
  const isUsers = (path: string): boolean => checkout.isUsers(path);
  // A worktree has its own of a folder that git tracks, and a link in there may be accepted work.
  const folders = pathsIn(env.PATH).filter(
    (folder) => !isUnder(follow(folder), '/usr/bin') && isUsers(folder) && !checkout.tracks(folder),
  );
  const linked = folders.flatMap(pathsInFolder).filter((path) => statOf(path)?.isSymbolicLink() && isUsers(path));
  const installed = [
    ...folders.flatMap((folder) => [folder, prefixOf(follow(folder), home) ?? folder]),
    ...[process.execPath, ...linked].flatMap((program) => installationOf(program, home)),
  ];
  const venvs = checkout.folders
    .flatMap((folder) => [...VENV_NAMES.map((name) => join(folder, name)), poetryVenv(folder, env) ?? []])
    .flat()
    .concat(pathsIn(env.VIRTUAL_ENV), installed);
  const paths = [
    ...IN_HOME.map((path) => join(home, path)),
    ...IN_DATA.map((path) => join(env.XDG_DATA_HOME || join(home, '.local/share'), path)),
    ...IN_CACHE.map((path) => join(env.XDG_CACHE_HOME || join(home, '.cache'), path)),
    ...PATH_VARIABLES.flatMap((name) => pathsIn(env[name])),
    ...installed,
    ...[...new Set(venvs)].filter((venv) => isVenv(venv) && isUsers(venv)).flatMap((venv) => interpreterOf(venv, home)),
    ...hooksIn(textOf(join(checkout.root, SETTINGS_FILE)) ?? ''),
  ];
  return [...new Set(paths)].filter((path) => statOf(path) && !isUnder(follow(home), follow(path)) && isUsers(path));
}

/** Of these paths, those in a checkout that are neither the project's files nor its dependencies, which a worktree has. */
export function programsInCheckout(
  paths: readonly string[],
  checkouts: readonly string[],
  own: UsersCheckout,
): string[] {
  const tops = checkouts.map((path) => follow(path));
  const isDependency = (path: string): boolean =>
    own.folders
      .map((folder) => follow(folder))
      .some((folder) =>
        ['node_modules', ...VENV_NAMES.filter((name) => isVenv(join(folder, name)))].some((name) =>
          isUnder(path, join(folder, name)),
        ),
      );
  const inside = paths.filter((path) => {
    const real = follow(path);
    return tops.some((top) => isUnder(real, top)) && !tops.some((top) => isUnder(top, real)) && !isDependency(real);
  });
  return inside.filter((path) => !own.tracks(path));
}

/** The Python that a virtual environment was made from, also under the name by which it knows it. */
export function interpreterOf(venv: string, home: string): string[] {
  const folder = /^home = (\/.*\S)/m.exec(textOf(join(venv, 'pyvenv.cfg')) ?? '')?.[1];
  if (!folder) return [];
  const links = new Map<string, string>();
  const real = follow(join(venv, 'bin/python'), links);
  const names = [...links].map(([at, target]) => resolve(dirname(at), target)).concat(real, join(folder, 'python3'));
  return names
    .filter((path) => !isUnder(path, follow(venv)) && /^(python|pypy)/.test(basename(follow(path))))
    .flatMap((path) => installationOf(path, home));
}

/** A hook may read others in its folder. */
function hooksIn(settings: string): string[] {
  const hooks = settings.replace(/^\s*#.*/gm, '').match(HOOK) ?? [];
  return hooks.flatMap((hook) => (/hooks$/.test(dirname(hook)) ? [hook, dirname(hook)] : hook));
}

/** What a program needs beside its own file: its packages, or the prefix that it was installed to. */
export function installationOf(program: string, home: string): string[] {
  const file = follow(program);
  if (!statOf(file)?.isFile()) return [];
  const packages = /^.*?\/node_modules(?=\/)/.exec(file)?.[0];
  return [program, packages ?? prefixOf(dirname(file), home) ?? file];
}

/** A home folder or a project may have `bin` and `lib` too. */
function prefixOf(folder: string, home: string): string | undefined {
  const prefix = dirname(folder);
  const has = (name: string): boolean => statOf(join(prefix, name)) !== undefined;
  const isPersonal = isUnder(follow(home), prefix) || prefix === follow(join(home, '.local')) || has('.git');
  return /^s?bin$/.test(basename(folder)) && !isPersonal && BESIDE_BIN.some(has) ? prefix : undefined;
}

function pathsIn(list: string | undefined): string[] {
  return (list ?? '').split(delimiter).filter((path) => isAbsolute(path));
}
