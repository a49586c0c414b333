// What package managers need in a sandbox: caches in the place of the user's, their settings less the keys, and hosts.
import { join } from 'node:path';
import type { Access } from '../common/access.js';
import type { Environment } from '../system/process.js';
import { withoutCredentials } from '../system/redact.js';
import { textAt } from '../workspace/files.js';
import { hostsIn } from './hosts.js';

interface Manager {
  hosts: string[];
  /** Those that it reads. The hosts that they name are its own. */
  variables: string[];
  /** By a name of their own, the folders in which it keeps what it downloads. */
  caches: Record<string, string>;
  /** The user's files of settings, and the project's, relative to the checkout. Their hosts are its own too. */
  settings: string[];
  inProject: string[];
  env?: Environment;
}

export interface PackageNeeds {
  access: Access;
  caches: Record<string, string>;
  /** By path, the text of each file of settings. */
  settings: Map<string, string>;
  env: Environment;
}

const KEY_LINE = /^[^=:\n]*(auth|token|password|secret|credential|api.?key)[^=:\n]*[=:].*$|^\/\/.*$/gim;

function managersOf(env: Environment, home: string): Manager[] {
  const cache = env.XDG_CACHE_HOME || join(home, '.cache');
  const config = env.XDG_CONFIG_HOME || join(home, '.config');
  const cargo = env.CARGO_HOME || join(home, '.cargo');
  const store = join(env.XDG_DATA_HOME || join(home, '.local/share'), 'pnpm/store');
  return [
    {
      hosts: ['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com', 'nodejs.org'],
      variables: ['npm_config_*', 'NPM_CONFIG_*', 'YARN_*', 'COREPACK_*', 'NODE_ENV', 'NODE_OPTIONS'],
      caches: { npm: env.npm_config_cache || join(home, '.npm'), pnpm: store },
      settings: [join(home, '.npmrc'), join(home, '.yarnrc'), join(home, '.yarnrc.yml')],
      inProject: ['.npmrc', '.yarnrc', '.yarnrc.yml'],
    },
    {
      hosts: ['pypi.org', 'files.pythonhosted.org'],
      variables: ['PIP_*', 'UV_*', 'PYTHON*', 'PYENV_VERSION'],
      caches: { pip: join(cache, 'pip'), uv: join(cache, 'uv') },
      settings: [join(config, 'pip/pip.conf'), join(home, '.pip/pip.conf'), join(config, 'uv/uv.toml')],
      inProject: [],
    },
    {
      hosts: ['proxy.golang.org', 'sum.golang.org'],
      variables: ['GOPROXY', 'GOSUMDB', 'GOFLAGS', 'GOPRIVATE', 'GONOSUMDB', 'GOTOOLCHAIN', 'CGO_*'],
      caches: { go: join(home, 'go/pkg'), 'go-build': join(cache, 'go-build') },
      settings: [join(config, 'go/env')],
      inProject: [],
    },
    {
      hosts: ['crates.io', 'index.crates.io', 'static.crates.io'],
      variables: ['CARGO_*', 'RUST*'],
      caches: { crates: join(cargo, 'registry') },
      settings: [join(cargo, 'config.toml')],
      inProject: ['.cargo/config.toml'],
    },
  ];
}

/** The project's settings are read from the user's checkout, `root`, since a worker could name any host in its own. */
export function packageNeeds(env: Environment, home: string, root: string): PackageNeeds {
  const managers = managersOf(env, home);
  const settings = new Map(
    managers
      .flatMap((manager) => manager.settings)
      .flatMap((path): [string, string][] => {
        const text = textAt(path);
        return text === undefined ? [] : [[path, withoutCredentials(text).replace(KEY_LINE, '')]];
      }),
  );
  const variables = managers.flatMap((manager) => manager.variables);
  const texts = [
    ...settings.values(),
    ...managers.flatMap(({ inProject }) => inProject.map((path) => textAt(join(root, path)) ?? '')),
    ...Object.keys(env).flatMap((name) => (/REGISTRY|INDEX|GOPROXY/i.test(name) ? (env[name] ?? '') : [])),
  ];
  return {
    access: { network: [...managers.flatMap(({ hosts }) => hosts), ...texts.flatMap(hostsIn)], env: variables },
    caches: Object.assign({}, ...managers.map(({ caches }) => caches)),
    settings,
    env: Object.assign({}, ...managers.map((manager) => manager.env)),
  };
}
