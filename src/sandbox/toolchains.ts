// The programs that a user has installed outside the system's folders, which a sandbox may read.
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Environment } from '../system/process.js';
import { namesIn } from '../workspace/files.js';
import { follow, isUnder, statOf } from './mounts.js';

/** Under the home folder: where version managers and test tools keep programs, and no login. */
const IN_HOME = [
  ...['.nvm', '.volta', '.nodenv', '.pyenv', '.rbenv', '.rvm', '.goenv', '.jenv', '.rustup', '.asdf', '.sdkman'],
  ...['.tool-versions', '.local/lib', '.local/pipx/venvs', '.local/share/pipx/venvs', '.local/share/pipx/shared'],
  ...['fnm', 'mise', 'uv/python', 'uv/tools', 'pnpm/global', 'pypoetry/venv'].map((name) => `.local/share/${name}`),
  ...['ms-playwright', 'puppeteer', 'Cypress'].map((name) => `.cache/${name}`),
];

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

export function toolchainsOf(env: Environment, home: string): string[] {
  const folders = pathsIn(env.PATH).filter((folder) => !isUnder(follow(folder), '/usr/bin'));
  const linked = folders.flatMap((folder) => programsIn(folder).filter((program) => statOf(program)?.isSymbolicLink()));
  const paths = [
    ...IN_HOME.map((path) => join(home, path)),
    ...PATH_VARIABLES.flatMap((name) => pathsIn(env[name])),
    ...folders.flatMap((folder) => [folder, prefixOf(follow(folder), home) ?? folder]),
    ...[process.execPath, ...linked].flatMap((program) => installationOf(program, home)),
  ];
  return [...new Set(paths)].filter((path) => statOf(path) && !isUnder(follow(home), follow(path)));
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

function programsIn(folder: string): string[] {
  try {
    return namesIn(folder).map((name) => join(folder, name));
  } catch {
    // As when the PATH is still that of the user who ran sudo.
    return [];
  }
}

function pathsIn(list: string | undefined): string[] {
  return (list ?? '').split(delimiter).filter((path) => isAbsolute(path));
}
