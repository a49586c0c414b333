// opencode serves many providers. It gets the keys, the login, the settings and the hosts of its model's alone.

import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { z } from 'zod';
import { joinAccess } from '../../common/access.js';
import { homeOf } from '../../system/folders.js';
import type { Environment } from '../../system/process.js';
import { namesIn, textAt } from '../../workspace/files.js';
import type { NeedsOf } from '../agent.js';
import { given, settingsAt, settingsOf, valuesOf, variablesLike } from '../sandboxed/needs.js';
import { optionsSchema, providerAccess, providerWithKey } from './providers.js';

export const DATABASE = 'opencode.db';
const STORE = 'troupe';
const SETTINGS_FILES = ['opencode.json', 'opencode.jsonc'];
/** Not its server's password, nor logins that are given as text. */
const OWN_VARIABLE = /^OPENCODE_(?!API_KEY|AUTH_|SERVER_)/;

const configSchema = z.looseObject({
  model: z.string().optional(),
  default_agent: z.string().optional(),
  agent: z.record(z.string(), z.looseObject({ model: z.string().optional() })).optional(),
  instructions: z.array(z.string()).optional(),
  provider: z
    .record(
      z.string(),
      z.looseObject({
        api: z.string().optional(),
        env: z.array(z.string()).optional(),
        options: optionsSchema.optional(),
      }),
    )
    .optional(),
});
type Config = z.infer<typeof configSchema>;
const recentSchema = z.object({ recent: z.array(z.object({ providerID: z.string() })) });

export const needs: NeedsOf = (settings, { env, checkouts }) => {
  const home = homeOf(env);
  const folderFor = (kind: string, usual: string): string =>
    join(env[`XDG_${kind}_HOME`] || join(home, usual), 'opencode');
  const [path, cache, own] = [
    folderFor('DATA', '.local/share'),
    folderFor('CACHE', '.cache'),
    folderFor('CONFIG', '.config'),
  ];
  const recent = join(folderFor('STATE', '.local/state'), 'model.json');
  const catalogue = env.OPENCODE_MODELS_PATH || join(cache, 'models.json');
  const named = given(env.OPENCODE_CONFIG, env.OPENCODE_CONFIG_DIR, env.OPENCODE_MODELS_PATH).filter((each) =>
    isAbsolute(each),
  );
  const folders = [own, join(home, '.opencode'), ...named.filter((each) => each === env.OPENCODE_CONFIG_DIR)].filter(
    (dir) => existsSync(dir),
  );
  const files = named.filter((each) => !folders.includes(each));
  const filesIn = (dir: string): string[] => SETTINGS_FILES.map((name) => join(dir, name));
  const users = configsAt([
    join(own, 'config.json'),
    ...folders.flatMap(filesIn),
    ...files.filter((file) => file !== catalogue),
  ]);
  const ofProject = configsAt(checkouts.slice(0, 1).flatMap((dir) => [dir, join(dir, '.opencode')].flatMap(filesIn)));
  const inline = settingsOf(configSchema, env.OPENCODE_CONFIG_CONTENT);
  const configs = [...users.values(), ...ofProject.values(), inline ?? {}];

  const lastOf = (pick: (config: Config) => string | undefined): string | undefined =>
    configs.map(pick).findLast(Boolean);
  const agent = valuesOf(settings, '--agent').at(-1) ?? lastOf((each) => each.default_agent) ?? 'build';
  const model =
    valuesOf(settings, '--model', '-m').at(-1) ??
    settings.model ??
    lastOf((each) => each.agent?.[agent]?.model) ??
    lastOf((each) => each.model);
  const name =
    (model && filledIn(model, env).split('/')[0]) ??
    settingsAt(recentSchema, recent)?.recent[0]?.providerID ??
    lastOf((each) => Object.keys(each.provider ?? {})[0]) ??
    Object.keys(settingsAt(z.looseObject({}), join(path, 'auth.json')) ?? {})[0] ??
    providerWithKey(env) ??
    'opencode';

  const entries = configs.map((each) => each.provider?.[name]).filter((entry) => entry !== undefined);
  const options = Object.assign(
    {},
    ...entries.map(({ api, options }) => ({ ...(api && { baseURL: api }), ...options })),
  );
  const narrowed = (config: Config): string =>
    JSON.stringify({ ...config, provider: { [name]: config.provider?.[name] } });
  const hasOthers = ({ provider = {} }: Config): boolean => Object.keys(provider).some((each) => each !== name);
  const filesNamedIn = ([file, config]: [string, Config]): string[] =>
    [...mentions('file', narrowed(config)), ...(config.instructions ?? []).filter((each) => /^[~/]/.test(each))].map(
      (each) =>
        resolve(
          dirname(file),
          each.replace(/^~(?=\/)/, () => home),
        ),
    );
  return {
    access: joinAccess(
      providerAccess(name, settingsOf(optionsSchema, filledIn(JSON.stringify(options), env)) ?? {}, env, catalogue),
      {
        read: [
          ...[...files, recent, catalogue],
          ...['.claude/CLAUDE.md', '.claude/skills', '.agents/skills'].map((each) => join(home, each)),
          // One by one, so that it can write and install beside them.
          ...[...folders, join(cache, 'packages'), join(cache, 'bin')].flatMap((dir) =>
            namesIn(dir).map((each) => join(dir, each)),
          ),
          ...[...users].flatMap(filesNamedIn),
        ],
        env: [
          ...variablesLike(env, OWN_VARIABLE),
          ...entries.flatMap((entry) => entry.env ?? []),
          ...mentions('env', JSON.stringify([model, entries])),
        ],
      },
    ),
    env: {
      OPENCODE_DB: join(path, STORE, DATABASE),
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      ...(inline && hasOthers(inline) && { OPENCODE_CONFIG_CONTENT: narrowed(inline) }),
    },
    workFolders: [...folders, cache, dirname(recent)],
    texts: Object.fromEntries(
      [...users].flatMap(([file, config]) => (hasOthers(config) ? [[file, narrowed(config)]] : [])),
    ),
    folder: { path, login: { name: 'auth.json', entries: [name] }, conversations: STORE },
  };
};

function configsAt(files: readonly string[]): Map<string, Config> {
  return new Map(
    files.flatMap((file): [string, Config][] => {
      const config = settingsOf(configSchema, textAt(file));
      return config ? [[file, config]] : [];
    }),
  );
}

/** What its settings take in by `{env:NAME}` or `{file:PATH}`. */
function mentions(kind: 'env' | 'file', text: string): string[] {
  return text.match(new RegExp(`(?<=\\{${kind}:)[^}]+`, 'g')) ?? [];
}

function filledIn(text: string, env: Environment): string {
  return text.replace(/\{env:([^}]+)\}/g, (_, name) => JSON.stringify(env[name] ?? '').slice(1, -1));
}
