// pip, uv, Poetry, PDM and pre-commit.
import { join } from 'node:path';
import { digest } from '../../workspace/files.js';
import { CACHES } from '../caches.js';
import { hostsIn, lockedHosts } from '../hosts.js';
import { statOf } from '../mounts.js';
import { interpreterOf } from '../toolchains.js';
import { pathsInFolder, textOf } from '../users-checkout.js';
import { type Manager, matchesIn, pathOr, type User } from './manager.js';
import { readSettingsFile } from './settings-file.js';

const PRE_COMMIT_HOME = '/tmp/.pre-commit';
const INDEX_LINE = /^\s*(?:-i|-f|--(?:extra-)?index-url|--find-links)[ =]+(\S+)/gm;

export function pythonManagers(user: User): Manager {
  const { env, home, config, data, checkout } = user;
  const poetry = pathOr(env.POETRY_CONFIG_DIR, config, 'pypoetry');
  const pips = [env.PIP_CONFIG_FILE ?? [], join(config, 'pip/pip.conf'), join(home, '.pip/pip.conf'), '/etc/pip.conf'];
  const tomls = [
    ...[pathOr(env.UV_CONFIG_FILE, config, 'uv/uv.toml'), '/etc/uv/uv.toml'],
    ...[join(poetry, 'config.toml'), pathOr(env.PDM_CONFIG_FILE, config, 'pdm/config.toml')],
  ];
  const hooks = installedHooks(user);
  return {
    hosts: [
      ...['pypi.org', 'files.pythonhosted.org'],
      ...matchesIn(checkout.texts(/requirements.*\.txt$/), INDEX_LINE).flatMap(hostsIn),
      ...lockedHosts(checkout.texts(/^(uv|poetry|pdm)\.lock$/), /\{ ?(?:registry|url) = "(https:\/\/[^/"]+)/g),
    ],
    variables: ['PIP_*', 'UV_*', 'POETRY_*', 'PDM_*', 'PYTHON*', 'PYENV_VERSION', 'SKIP'],
    settings: [
      ...pips.flat().flatMap((path) => readSettingsFile(path, 'lines')),
      ...tomls.flatMap((path) => readSettingsFile(path, 'toml')),
    ],
    inProject: checkout.find(/^(pyproject|uv|pdm)\.toml$/).flatMap((path) => readSettingsFile(path, 'toml')),
    logins: [pathOr(env.NETRC, home, '.netrc'), join(poetry, 'auth.toml'), join(data, 'uv/credentials')],
    refusal:
      /^User for \S+:|\(from versions: none\)|40[13] (Client )?Error|\(40[13] (Unauthorized|Forbidden)|Authorization error accessing/m,
    ...hooks,
    env: () => ({
      ...{ PIP_CACHE_DIR: join(CACHES, 'pip'), UV_CACHE_DIR: join(CACHES, 'uv'), UV_LINK_MODE: 'copy' },
      ...{ POETRY_CACHE_DIR: join(CACHES, 'poetry'), PDM_CACHE_DIR: join(CACHES, 'pdm') },
      ...{ PIP_DISABLE_PIP_VERSION_CHECK: '1', PDM_CHECK_UPDATE: 'false' },
      PRE_COMMIT_HOME: hooks ? PRE_COMMIT_HOME : join(CACHES, 'pre-commit'),
    }),
  };
}

/** A copy of pre-commit's list leads it to the user's hooks. Their folder also has patches of the user's other projects. */
function installedHooks({ env, home, cache, checkout }: User): Pick<Manager, 'caches' | 'read'> | undefined {
  const [wanted] = checkout.texts(/^\.pre-commit-config\.yaml$/);
  const from = pathOr(env.PRE_COMMIT_HOME, cache, 'pre-commit');
  const list = statOf(join(from, 'db.db'));
  if (!wanted || !list) return undefined;
  const repositories = pathsInFolder(from).filter((folder) => {
    const url = /^\s*url = (.+)/m.exec(textOf(join(folder, '.git/config')) ?? '')?.[1];
    // The second is what it writes for the environment of a local hook.
    return url && (wanted.includes(url) || url === '<<unknown>>');
  });
  const name = `pre-commit-${digest(list.mtimeMs).slice(0, 12)}`;
  return {
    caches: [{ name, path: PRE_COMMIT_HOME, seed: { from, paths: ['db.db'] } }],
    read: [...repositories, ...repositories.flatMap(pathsInFolder).flatMap((venv) => interpreterOf(venv, home))],
  };
}
