import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { AgentSettings } from '../../contract/model.js';
import type { Environment } from '../../system/process.js';
import type { Agent, AgentCall } from '../agent.js';
import { modelArgs } from '../programs/command-line.js';
import { type Ask, probeProgram } from '../programs/probe.js';
import { type Progress, runProgram } from '../programs/run-program.js';
import { faultOf } from '../provider-fault.js';
import { SERVER_NAME, TOKEN_VARIABLE, TOOL_TIMEOUT_MS, withToolServer } from '../tools/tool-server.js';

const events = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('item.completed'),
    item: z.object({ type: z.literal('agent_message'), text: z.string() }),
  }),
  // Cached tokens are a part of `input_tokens`.
  z.object({
    type: z.literal('turn.completed'),
    usage: z.object({ input_tokens: z.number(), output_tokens: z.number() }),
  }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
]);

export const agent: Agent = {
  probe: (settings, env) => probeProgram('codex', settings, env, (ask) => isLoggedOut(ask, settings, env)),
  call: (settings, offered) =>
    withToolServer(offered, (call, { url }) =>
      runProgram(settings, call, { args: argumentsFor(settings, call, url), events, read }),
    ),
};

function argumentsFor(settings: AgentSettings, call: AgentCall, url: string): string[] {
  const server = `mcp_servers.${SERVER_NAME}`;
  const config = {
    approval_policy: 'never',
    sandbox_mode: 'workspace-write',
    // Installing packages and serving on TROUPE_PORT are ordinary work.
    'sandbox_workspace_write.network_access': true,
    'agents.enabled': false,
    'features.multi_agent': false,
    'features.multi_agent_v2': false,
    'features.unbounded_connection_retries': false,
    [`${server}.url`]: url,
    [`${server}.bearer_token_env_var`]: TOKEN_VARIABLE,
    [`${server}.required`]: true,
    [`${server}.tool_timeout_sec`]: TOOL_TIMEOUT_MS / 1000,
    [`${server}.default_tools_approval_mode`]: 'approve',
  };
  return [
    ...['exec', '--json', '--ephemeral', '--skip-git-repo-check', '--add-dir', call.scratch],
    ...Object.entries(config).flatMap(([key, value]) => ['--config', `${key}=${JSON.stringify(value)}`]),
    ...modelArgs(settings),
    ...settings.args,
    '-',
  ];
}

function read(event: z.infer<typeof events>, progress: Progress): void {
  if (event.type === 'item.completed') {
    progress.text = event.item.text;
  } else if (event.type === 'turn.failed') {
    progress.ending = faultOf(event.error.message);
  } else {
    progress.usage = { inputTokens: event.usage.input_tokens, outputTokens: event.usage.output_tokens, usd: null };
    progress.ending = { kind: 'finished' };
  }
}

async function isLoggedOut(ask: Ask, settings: AgentSettings, env: Environment): Promise<boolean> {
  // `login status` knows of neither a key in the environment nor another provider, which needs no login.
  if (env.CODEX_API_KEY || env.OPENAI_API_KEY || settings.args.length > 0) return false;
  const home = env.CODEX_HOME ?? join(env.HOME ?? homedir(), '.codex');
  const config = await readFile(join(home, 'config.toml'), 'utf8').catch(() => '');
  return !config.includes('model_provider') && /^Not logged in/m.test((await ask('login', 'status')).stderr);
}
