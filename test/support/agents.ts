// The project's own copies of the agent programs, set up to reach nothing but a scripted model.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { TestContext } from 'vitest';
import type { ScriptedModel } from './model.js';
import { needs } from './needs.js';
import { scratch } from './scratch.js';

export type ScriptedKind = 'claude' | 'codex' | 'gemini' | 'opencode' | 'acp' | 'openai-compatible';

/** An entry under `agents:` in a contract. */
export interface AgentEntry {
  use: ScriptedKind;
  command?: string[];
  model?: string;
  env: Record<string, string>;
  base_url?: string;
  api_key_env?: string;
}

export const madeUpKey = 'made-up-key-0123456789abcdef';

const programPath = (name: string) => fileURLToPath(new URL(`../programs/node_modules/.bin/${name}`, import.meta.url));

/** Skips the test, with the reason, where the agent's program is not installed. */
export function needsAgent(kind: ScriptedKind, context: TestContext) {
  if (kind === 'openai-compatible') return;
  const name = kind === 'acp' ? 'gemini' : kind;
  needs(`${name} (npm ci --prefix test/programs)`, existsSync(programPath(name)), context);
}

export function scriptedAgent(kind: ScriptedKind, model: Pick<ScriptedModel, 'url'>): AgentEntry {
  const entry = entries[kind](model.url);
  const home = entry.env.HOME ?? scratch();
  const folders = ['CONFIG', 'DATA', 'STATE', 'CACHE'].map((name) => [
    `XDG_${name}_HOME`,
    join(home, name.toLowerCase()),
  ]);
  return { use: kind, ...entry, env: { HOME: home, ...Object.fromEntries(folders), ...entry.env } };
}

const entries: Record<ScriptedKind, (url: string) => Omit<AgentEntry, 'use'>> = {
  claude: (url) => ({
    command: [programPath('claude')],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: madeUpKey,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
    },
  }),
  codex(url) {
    const home = scratch({
      '.codex/config.toml': `
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        otel.metrics_exporter = "none"
        features = { apps = false, plugins = false, remote_plugin = false, shell_snapshot = false, daemon_auto_start = false, daemon_updates = false, api_key_model_discovery = false }
        model_providers.scripted = { name = "scripted", base_url = "${url}/namespaces/v1", env_key = "SCRIPTED_API_KEY", request_max_retries = 0, stream_max_retries = 1 }`,
    });
    const env = { HOME: home, CODEX_HOME: join(home, '.codex'), SCRIPTED_API_KEY: madeUpKey };
    return { command: [programPath('codex')], model: 'scripted', env };
  },
  gemini: (url) => ({ command: [programPath('gemini')], model: 'gemini-2.5-pro', env: geminiEnvironment(url) }),
  opencode: (url) => ({ command: [programPath('opencode')], model: 'scripted/model', env: opencodeEnvironment(url) }),
  acp: (url) => ({
    command: [programPath('gemini'), '--acp', '--model', 'gemini-2.5-pro'],
    // The protocol has no word for these, so they are the user's to set.
    env: geminiEnvironment(url, {
      security: { auth: { selectedType: 'gemini-api-key' }, folderTrust: { enabled: false } },
      tools: { useRipgrep: false, exclude: ['invoke_agent'], shell: { enableInteractiveShell: false } },
    }),
  }),
  'openai-compatible': (url) => ({
    base_url: `${url}/v1`,
    model: 'scripted',
    api_key_env: 'SCRIPTED_API_KEY',
    env: { SCRIPTED_API_KEY: madeUpKey },
  }),
};

function geminiEnvironment(url: string, more = {}) {
  const settings = {
    security: { auth: { selectedType: 'gemini-api-key' } },
    // Its first retry comes only after five seconds.
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    tools: { useRipgrep: false },
    ...more,
  };
  return {
    HOME: scratch({ '.gemini/settings.json': `// Made for a test.\n${JSON.stringify(settings)}` }),
    TMPDIR: scratch(),
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: madeUpKey,
    GEMINI_CLI_NO_RELAUNCH: 'true',
  };
}

function opencodeEnvironment(url: string) {
  const options = { baseURL: `${url}/v1`, apiKey: '{env:SCRIPTED_API_KEY}' };
  const config = {
    provider: { scripted: { npm: '@ai-sdk/openai-compatible', options, models: { model: {} } } },
    enabled_providers: ['scripted'],
    model: 'scripted/model',
    share: 'disabled',
    lsp: false,
    formatter: false,
  };
  const off = ['MODELS_FETCH', 'AUTOUPDATE', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD', 'SHARE'];
  return {
    HOME: scratch({ 'config/opencode/opencode.json': JSON.stringify(config) }),
    SCRIPTED_API_KEY: madeUpKey,
    ...Object.fromEntries(off.map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
    // It installs its plugin package in the background.
    npm_config_offline: 'true',
  };
}
