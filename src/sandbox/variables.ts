// Which of the user's variables a sandbox has.
import type { Environment } from '../system/process.js';
import { secretsOf, withoutCredentials } from '../system/redact.js';
import { KEY_NAME } from './managers/settings-file.js';
import { PATH_VARIABLES } from './toolchains.js';

const NEEDED = [
  ...['PATH', 'HOME', 'USER', 'LOGNAME', 'SHELL', 'TERM', 'LANG', 'LANGUAGE', 'LC_*', 'TZ', 'CI', 'NO_COLOR'],
  ...['FORCE_COLOR', 'CC', 'CXX', 'CFLAGS', 'CXXFLAGS', 'CPPFLAGS', 'LDFLAGS', 'MAKEFLAGS', 'GIT_CONFIG_NOSYSTEM'],
  ...['XDG_CONFIG_HOME', 'XDG_CACHE_HOME', 'XDG_DATA_HOME', 'XDG_STATE_HOME', ...PATH_VARIABLES],
];

export function isNamed(name: string, patterns: readonly string[]): boolean {
  return patterns.some((pattern) => (pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
}

/**
 * The variables of `env` that Troupe or the settings made, and of those `inherited`, the ones that are `needed` or
 * `allowed`. A name that ends in `*` stands for all that begin so. A key passes only if it is allowed in full.
 */
export function keptVariables(
  env: Environment,
  inherited: Environment,
  allowed: readonly string[],
  needed: readonly string[],
): Environment {
  const patterns = [...NEEDED, ...allowed];
  const kept = Object.entries(env).flatMap(([name, value]): [string, string][] => {
    if (value === undefined) return [];
    if (value !== inherited[name] || allowed.includes(name)) return [[name, value]];
    // Without its index, a package manager would take a private package's name to the public one.
    const plain = withoutCredentials(value);
    const isKey = secretsOf({ TROUPE_SECRET_NAMES: env.TROUPE_SECRET_NAMES, [name]: plain }).length > 0;
    const isSetting = isNamed(name, needed) && (!KEY_NAME.test(name) || /^(true|false|0|1)$/.test(value));
    return (isNamed(name, patterns) || isSetting) && !isKey ? [[name, plain]] : [];
  });
  return Object.fromEntries(kept);
}
