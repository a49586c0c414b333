// npm, pnpm, Yarn, bun and corepack.
import { dirname, join, relative } from 'node:path';
import { CACHES } from '../caches.js';
import { PROXY_VARIABLES } from '../doors.js';
import { lockedHosts } from '../hosts.js';
import { isUnder, statOf } from '../mounts.js';
import { textOf } from '../users-checkout.js';
import { type Manager, matchesIn, pathOr, seeded, type User } from './manager.js';
import { madeFile, readSettingsFile, type SettingsFile } from './settings-file.js';

const COREPACK_HOME = '/tmp/.corepack';
const PNPM_HOME = '/tmp/.pnpm';
const LOCKFILE = /^(package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml)$/;

export function nodeManagers(user: User): Manager {
  const { env, home, cache, config, data, checkout } = user;
  const named = matchesIn(checkout.texts(/^package\.json$/), /"packageManager":\s*"(\w+@\d[\w.-]*)/g);
  const versions = named.map((each) => each.replace('@', '/'));
  const corepack = pathOr(env.COREPACK_HOME, cache, 'node/corepack');
  const defaults = [...(textOf(join(corepack, 'lastKnownGood.json')) ?? '').matchAll(/"(\w+)":\s*"(\d[\w.-]*)/g)];
  const managers = [...versions, ...defaults.map(([, name, version]) => `${name}/${version}`)];
  const usesPnpm = checkout.find(/^pnpm-(lock|workspace)\.yaml$/).length > 0 || /\bpnpm@/.test(named.join());
  const store = rememberedStore(user);
  const storeDir = store?.setting ?? join(CACHES, 'pnpm-store');
  // pnpm fetches the version that a project names, into its home.
  const pnpms = versions.flatMap((each) => [`.tools/${each}`, `.tools/${each.replace('pnpm', '@pnpm+exe')}`]);
  return {
    hosts: [
      ...['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com', 'npm.jsr.io', 'nodejs.org'],
      ...lockedHosts(checkout.texts(LOCKFILE), /\b(?:resolved|tarball)"?:? "?(https:\/\/[^/\s]+)/g),
    ],
    variables: [
      ...['npm_config_*', 'NPM_CONFIG_*', 'pnpm_config_*', 'YARN_*', 'BUN_CONFIG_*', 'COREPACK_*'],
      ...['NODE_ENV', 'NODE_OPTIONS'],
    ],
    settings: [
      ...classicYarnSettings(user),
      ...readSettingsFile(pathOr(env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG, home, '.npmrc'), 'lines'),
      ...[join(process.execPath, '../../etc/npmrc'), '/etc/npmrc', join(config, 'pnpm/rc')].flatMap((path) =>
        readSettingsFile(path, 'lines'),
      ),
      ...[join(home, '.yarnrc.yml'), join(config, 'pnpm/config.yaml')].flatMap((path) =>
        readSettingsFile(path, 'yaml'),
      ),
      ...[home, config].flatMap((folder) => readSettingsFile(join(folder, '.bunfig.toml'), 'toml')),
    ],
    inProject: [
      ...checkout.find(/^\.(npm|yarn)rc$/).flatMap((path) => readSettingsFile(path, 'lines')),
      ...checkout.find(/^(\.yarnrc\.yml|pnpm-workspace\.yaml)$/).flatMap((path) => readSettingsFile(path, 'yaml')),
      ...checkout.find(/^bunfig\.toml$/).flatMap((path) => readSettingsFile(path, 'toml')),
    ],
    refusal:
      /\b(E|ERR_PNPM_FETCH_)40[134]\b|ENEEDAUTH|YN00(33|41)|Request failed \\?"40[134]|^error: GET \S+ - 40[134]|^error .*https?:\S+: (.*auth|Not found)/m,
    caches: [
      seeded('corepack', COREPACK_HOME, corepack, ['lastKnownGood.json', ...managers.map((each) => `v1/${each}`)]),
      ...(usesPnpm ? [seeded('pnpm', PNPM_HOME, pathOr(env.PNPM_HOME, data, 'pnpm'), pnpms)] : []),
      ...(store?.path ? [{ name: 'pnpm-store', path: store.path }] : []),
    ],
    env: () => ({
      ...{ npm_config_cache: join(CACHES, 'npm'), NPM_CONFIG_CACHE: undefined, npm_config_update_notifier: 'false' },
      ...{ COREPACK_HOME, COREPACK_ENABLE_DOWNLOAD_PROMPT: '0', BUN_INSTALL_CACHE_DIR: join(CACHES, 'bun') },
      // Left to itself, pnpm looks for a store that it can link from, and finds none across mounts. npm warns of these.
      ...(usesPnpm && {
        ...{ PNPM_HOME, npm_config_store_dir: storeDir, pnpm_config_store_dir: storeDir },
        ...{ npm_config_cache_dir: join(CACHES, 'pnpm'), pnpm_config_cache_dir: join(CACHES, 'pnpm') },
        NPM_CONFIG_STORE_DIR: undefined,
      }),
      // Plug'n'Play reads packages from the cache, and a worker's is not that of the install. So each worktree has them.
      ...{ YARN_GLOBAL_FOLDER: join(CACHES, 'yarn'), YARN_ENABLE_GLOBAL_CACHE: 'false', YARN_CACHE_FOLDER: undefined },
      ...{ YARN_HTTP_PROXY: PROXY_VARIABLES.HTTP_PROXY, YARN_HTTPS_PROXY: PROXY_VARIABLES.HTTPS_PROXY },
      YARN_ENABLE_TELEMETRY: 'false',
    }),
  };
}

/** Later Yarns would misread the variable that tells Yarn 1 of its cache. */
function classicYarnSettings({ home, checkout }: User): SettingsFile[] {
  const path = join(home, '.yarnrc');
  const [file] = readSettingsFile(path, 'lines');
  if (!file && checkout.find(/^yarn\.lock$/).length === 0) return [];
  const others = file?.text.replace(/^(--)?cache-folder .*/gm, '') ?? '';
  return [madeFile(path, `${others}\ncache-folder "${CACHES}/yarn-1"\ndisable-self-update-check true\n`, file)];
}

/** pnpm adds nothing to a copy of the user's install unless its store is at the same path. One in the project moves with it. */
function rememberedStore({ checkout, home }: User): { setting: string; path?: string } | undefined {
  for (const file of checkout.find(/^node_modules$/, '.modules.yaml')) {
    const path = /\bstoreDir"?: ["']?(\/[^"'\n]+)\/v\d+\b/.exec(textOf(file) ?? '')?.[1];
    if (!path || isUnder(home, path)) continue;
    if (isUnder(path, checkout.root)) return { setting: relative(dirname(dirname(file)), path) };
    if (statOf(path)) return { setting: path, path };
  }
  return undefined;
}
