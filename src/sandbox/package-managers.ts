// What package managers need in a sandbox: caches of its own, the user's settings less the keys, and hosts.
import { relative } from 'node:path';
import type { Access, Denial } from '../common/access.js';
import type { Environment } from '../system/process.js';
import { CACHES, type Cache } from './caches.js';
import { hostsIn } from './hosts.js';
import { cargoManager } from './managers/cargo.js';
import { goManager } from './managers/go.js';
import { gradleManager, mavenManager } from './managers/java.js';
import { type Manager, pathOr } from './managers/manager.js';
import { nodeManagers } from './managers/node.js';
import { pythonManagers } from './managers/python.js';
import { isUnder, statOf } from './mounts.js';
import type { UsersCheckout } from './users-checkout.js';
import { isNamed } from './variables.js';

const MANAGERS = [nodeManagers, pythonManagers, goManager, cargoManager, mavenManager, gradleManager];
const REGISTRY_VARIABLE = /(REGISTRY(_SERVER)?|INDEX(_URL)?|FIND_LINKS|PYPI_URL|MIRROR|REPOURL)$|^GO(PROXY|SUMDB)$/i;
/** The user's own cannot be reached from a sandbox. */
const PROXY_VARIABLE = /^(p?npm_config|PIP|CARGO_HTTP)_(HTTPS?_|NO_?)?PROXY$/i;

/** Update notices and telemetry. They are refused like any other host, but no command fails for that. */
export const NEEDLESS_HOSTS = [
  ...['yarnpkg.com', 'classic.yarnpkg.com', 'browser-http-intake.logs.datadoghq.eu', 'bun.report', 'scarf.sh'],
  ...['telemetry.go.dev', 'telemetry.nextjs.org', 'telemetry.vercel.com', 'telemetry.astro.build'],
  ...['telemetry.nuxt.com', 'checkpoint.prisma.io'],
];

export interface PackageNeeds {
  access: Access;
  /** Those that the package managers read. They pass less their keys. */
  variables: string[];
  caches: Cache[];
  /** Folders that begin empty for each command. */
  passing: string[];
  /** By their place in the sandbox, the user's caches that it reads. */
  lent: Record<string, string>;
  read: string[];
  /** By path, the text of each file of settings. */
  settings: Map<string, string>;
  /** The sandbox's variables, given those that it has `kept` of the user's. */
  env(kept: Environment): Environment;
  /** The keys that were withheld from a package manager which, by this output, was refused for want of one. */
  keysFor(output: string, kept: Environment): Denial[];
}

export function packageNeeds(env: Environment, home: string, checkout: UsersCheckout): PackageNeeds {
  const cache = pathOr(env.XDG_CACHE_HOME, home, '.cache');
  const data = pathOr(env.XDG_DATA_HOME, home, '.local/share');
  const user = { env, home, checkout, cache, data, config: pathOr(env.XDG_CONFIG_HOME, home, '.config') };
  const managers = MANAGERS.map((managerOf) => managerOf(user));
  const settings = managers.flatMap((manager) => manager.settings);
  const files = [...settings, ...managers.flatMap(({ inProject = [] }) => inProject)];
  const variables = managers.flatMap((manager) => manager.variables);
  const referred = files.flatMap(({ registryVariables }) => registryVariables);
  const registries = Object.keys(env).filter((name) => isNamed(name, variables) && REGISTRY_VARIABLE.test(name));
  const network = [
    ...[...managers, ...files].flatMap(({ hosts }) => hosts),
    ...[...registries, ...referred].flatMap((name) => hostsIn(env[name] ?? '')),
  ];
  const state = pathOr(env.XDG_STATE_HOME, home, '.local/state');
  const passing = [cache, data, state, ...managers.flatMap(({ passing = [] }) => passing)];
  // pnpm passes over a file that names an unset variable, and Yarn fails, though no package may need the key.
  const blanks = files.flatMap(({ keyVariables }) => keyVariables.filter((name) => env[name] !== undefined));
  return {
    access: { network: [...new Set(network)] },
    variables: [...variables, ...referred],
    caches: [{ name: 'shared', path: CACHES }, ...managers.flatMap(({ caches = [] }) => caches)],
    passing: passing.filter((path) => !isUnder(path, home) && !isUnder(home, path) && !isUnder('/tmp', path)),
    lent: Object.assign({}, ...managers.map(({ lent }) => lent)),
    read: [...managers.flatMap(({ read = [] }) => read), ...settings.flatMap((file) => file.files)],
    settings: new Map(settings.map(({ path, text }) => [path, text])),
    env: (kept) => ({
      ...Object.fromEntries(blanks.map((name) => [name, ''])),
      ...Object.fromEntries(Object.entries(kept).filter(([name]) => !PROXY_VARIABLE.test(name))),
      ...Object.assign({}, ...managers.map((manager) => manager.env(kept))),
    }),
    keysFor: (output, kept) =>
      managers.filter(({ refusal }) => refusal.test(output)).flatMap((manager) => withheld(manager, user, kept)),
  };
}

function withheld(
  { variables, settings, inProject = [], logins = [] }: Manager,
  { env, home }: { env: Environment; home: string },
  kept: Environment,
): Denial[] {
  const named = [...variables, ...[...settings, ...inProject].flatMap(({ keyVariables }) => keyVariables)];
  const isCut = (name: string): boolean => (kept[name] ?? '').length < (env[name] ?? '').length;
  const names = Object.keys(env).filter((name) => isNamed(name, named) && isCut(name));
  const paths = [...settings.flatMap(({ path, hadKey }) => (hadKey ? path : [])), ...logins.filter(statOf)];
  const spelt = (path: string): string => (isUnder(path, home) ? `~/${relative(home, path)}` : path);
  return [
    ...names.map((name): Denial => ({ kind: 'env', what: name, allow: name })),
    ...paths.map((path): Denial => ({ kind: 'read', what: path, allow: spelt(path) })),
  ];
}
