import { unescape as unescapeUrl } from 'node:querystring';
import type { Environment } from './process.js';

const HIDDEN = '[hidden]';
const SECRET_NAME =
  /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL)S?\d*(_|$)|(^|_)(PASS|PAT|AUTH)$|^OTEL_\w+_HEADERS$/i;
/** These say where a key is, or name a setting. */
const HARMLESS_NAME = /_(FILE|PATH|DIR)$|^GIT_CONFIG_KEY_/i;
const URL_CREDENTIALS = /(?<=:\/\/)[^\s/]+(?=@)/g;
/** A shorter value is more likely a setting, and hiding it would garble ordinary text. */
const LEAST_LENGTH = 8;
/** What a local server is given in place of a key, such as `ollama` or `x`. Hiding it would garble reports. */
const PLACEHOLDER = /^[a-z]{0,7}$/i;

const withheld = new Set<string>();

/** For a key that no process is given, and that one may still come upon. It holds for as long as this process lives. */
export function hideEverywhere(key = ''): void {
  if (key.trim().length >= LEAST_LENGTH) withheld.add(key.trim());
}

/** All that must not be shown of what a process with this environment says. */
export function secretsFor(env: Environment): string[] {
  return [...secretsOf(env), ...withheld];
}

/** Hides those in a text. */
export function redactor(env: Environment): (text: string) => string {
  return hider(secretsFor(env));
}

export function hider(secrets: readonly string[]): (text: string) => string {
  const pattern = patternOf(secrets);
  return (text) => (pattern ? text.replace(pattern, HIDDEN) : text);
}

/** The same value, with no key in any of its texts. */
export function hidden<T>(value: T, hide: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value), (_, each: unknown) => (typeof each === 'string' ? hide(each) : each));
}

/** Marks these variables as keys, whatever their names look like. */
export function withKeys(env: Environment, names: readonly (string | undefined)[]): Environment {
  const keys = names.filter((name) => name && !PLACEHOLDER.test(env[name] ?? ''));
  if (keys.length === 0) return env;
  return { ...env, TROUPE_SECRET_NAMES: [env.TROUPE_SECRET_NAMES, ...keys].filter(Boolean).join(',') };
}

/** The environment that an agent gets, with its key marked. */
export function withAgentKeys(env: Environment, agent?: { env: Environment; apiKeyEnv?: string }): Environment {
  return withKeys({ ...env, ...agent?.env }, [agent?.apiKeyEnv]);
}

export interface StreamRedactor {
  /** Returns what is safe to show so far. An end that may be the start of a key is held back. */
  write(chunk: string): string;
  end(): string;
}

export function streamRedactor(secrets: readonly string[]): StreamRedactor {
  const pattern = patternOf(secrets);
  if (!pattern) return { write: (chunk) => chunk, end: () => '' };
  let held = '';
  return {
    write(chunk) {
      const text = held + chunk;
      let cut = Math.min(...secrets.map((secret) => startOfUnfinished(text, secret)));
      for (const { index, 0: match } of text.matchAll(pattern)) {
        if (index < cut && index + match.length > cut) cut = index;
      }
      held = text.slice(cut);
      return text.slice(0, cut).replace(pattern, HIDDEN);
    },
    end: () => held.replace(pattern, HIDDEN),
  };
}

/** The keys in an environment, each also as it stands in a JSON string. */
export function secretsOf(env: Environment): string[] {
  const listed = (env.TROUPE_SECRET_NAMES ?? '').split(',').map((name) => name.trim());
  return Object.entries(env)
    .flatMap(([name, value = '']) => {
      const key = value.trim();
      const isSecret = listed.includes(name) || (looksSecret(name) && key.length >= LEAST_LENGTH);
      return [...(isSecret && key ? [key] : []), ...credentialsIn(value)];
    })
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
}

export function withoutCredentials(text: string): string {
  return text.replace(new RegExp(`${URL_CREDENTIALS.source}@`, 'g'), '');
}

function looksSecret(name: string): boolean {
  return SECRET_NAME.test(name) && !HARMLESS_NAME.test(name) && name !== 'TROUPE_SECRET_NAMES';
}

function credentialsIn(value: string): string[] {
  return (value.match(URL_CREDENTIALS) ?? []).flatMap((credentials) => {
    const password = credentials.slice(credentials.indexOf(':') + 1);
    const alone = [password, unescapeUrl(password)].filter((secret) => secret.length >= LEAST_LENGTH);
    return credentials.includes(':') ? [credentials, ...alone] : alone;
  });
}

function patternOf(secrets: readonly string[]): RegExp | undefined {
  const longestFirst = [...new Set(secrets)].sort((a, b) => b.length - a.length);
  const literals = longestFirst.map((secret) => secret.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return literals.length > 0 ? new RegExp(literals.join('|'), 'g') : undefined;
}

function startOfUnfinished(text: string, secret: string): number {
  for (let at = Math.max(0, text.length - secret.length + 1); at < text.length; at++) {
    if (text[at] === secret[0] && secret.startsWith(text.slice(at))) return at;
  }
  return text.length;
}
