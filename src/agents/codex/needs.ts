import { dirname, isAbsolute, join } from 'node:path';
import { z } from 'zod';
import { type Access, joinAccess } from '../../common/access.js';
import type { AgentSettings } from '../../contract/model.js';
import { homeOf } from '../../system/folders.js';
import type { Environment } from '../../system/process.js';
import { textAt } from '../../workspace/files.js';
import type { NeedsOf } from '../agent.js';
import { bedrock } from '../sandboxed/clouds.js';
import { given, obeyedIn, valuesOf, variablesLike } from '../sandboxed/needs.js';
import { settingsFile, tomlOf } from './own-settings.js';

const SYSTEM_SETTINGS = '/etc/codex/config.toml';
const LOCAL_PORTS: Record<string, number> = { ollama: 11_434, lmstudio: 1234 };

const text = z.string().optional().catch(undefined);
const providerSchema = z.object({
  base_url: text,
  env_key: text,
  env_http_headers: z.record(z.string(), z.string()).optional(),
  requires_openai_auth: z.boolean().optional(),
  aws: z.object({ region: text }).optional(),
});
const layerSchema = z.object({
  model_provider: text,
  oss_provider: text,
  openai_base_url: text,
  chatgpt_base_url: text,
  model_instructions_file: text,
  model_catalog_json: text,
  model_providers: z.record(z.string(), providerSchema.catch({})).optional(),
});
type Layer = z.infer<typeof layerSchema>;

export const needs: NeedsOf = (settings, { env }) => {
  const path = dirname(settingsFile(env));
  const profiles = valuesOf(settings, '--profile', '-p').map((name) => join(path, `${name}.config.toml`));
  const layers = [
    ...[SYSTEM_SETTINGS, settingsFile(env), ...profiles].map((file) => tomlOf(layerSchema, textAt(file) ?? '') ?? {}),
    // A value that is not TOML is taken as a string.
    ...valuesOf(settings, '--config', '-c').map(
      (pair) =>
        tomlOf(layerSchema, pair) ??
        tomlOf(
          layerSchema,
          pair.replace(/=(.*)/s, (_, value) => `=${JSON.stringify(value)}`),
        ) ??
        {},
    ),
  ];
  const chosen: Layer = Object.assign({}, ...layers);
  const name = providerName(settings, chosen);
  const provider: z.infer<typeof providerSchema> = Object.assign(
    {},
    ...layers.map((each) => each.model_providers?.[name]),
  );
  const usesLogin = name === 'openai' || provider.requires_openai_auth === true;
  const local = LOCAL_PORTS[name] && (env.CODEX_OSS_BASE_URL || `localhost:${env.CODEX_OSS_PORT || LOCAL_PORTS[name]}`);
  const files = given(chosen.model_instructions_file, chosen.model_catalog_json).map((file) =>
    isAbsolute(file) ? file : file.startsWith('~/') ? join(homeOf(env), file.slice(2)) : join(path, file),
  );
  return {
    access: joinAccess(
      {
        read: [
          ...obeyedIn(path, /(^|\.)config\.toml$|^(hooks\.json|prompts|packages)$/),
          join(homeOf(env), '.agents/skills'),
          ...files,
          ...given(env.CODEX_CA_CERTIFICATE),
        ],
        env: [
          ...variablesLike(env, /^CODEX_(HOME|OSS_\w+|CA_CERTIFICATE)$/),
          ...given(provider.env_key),
          ...Object.values(provider.env_http_headers ?? {}),
        ],
        network: given(provider.base_url, local || undefined),
      },
      usesLogin ? openai(env, chosen, provider.base_url) : undefined,
      name.startsWith('amazon-bedrock') ? bedrock(env, provider.aws?.region) : undefined,
    ),
    // Its metrics, and its catalogue of plugins.
    needlessHosts: ['ab.chatgpt.com', 'chatgpt.com'],
    folder: { path, login: usesLogin ? { name: 'auth.json' } : undefined, conversations: 'sessions' },
  };
};

function providerName(settings: AgentSettings, chosen: Layer): string {
  if (!settings.args.includes('--oss')) return chosen.model_provider ?? 'openai';
  return valuesOf(settings, '--local-provider').at(-1) ?? chosen.oss_provider ?? 'ollama';
}

function openai(env: Environment, chosen: Layer, ownUrl: string | undefined): Access {
  const url = ownUrl ?? chosen.openai_base_url;
  return {
    env: variablesLike(env, /^(OPENAI_(?!ADMIN)|CODEX_(API_KEY|ACCESS_TOKEN|REFRESH_TOKEN_URL_OVERRIDE)$)/),
    network: given(
      url ?? 'api.openai.com',
      env.OPENAI_BASE_URL,
      chosen.chatgpt_base_url ?? 'chatgpt.com',
      env.CODEX_REFRESH_TOKEN_URL_OVERRIDE || 'auth.openai.com',
    ),
  };
}
