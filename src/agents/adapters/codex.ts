import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { jsonOf } from '../../common/json.js';
import type { AgentSettings } from '../../contract/model.js';
import type { Environment } from '../../system/process.js';
import type { Agent, AgentCall, Ending } from '../agent.js';
import { ownSettings, settingsFile } from '../codex/own-settings.js';
import { modelArgs } from '../programs/command-line.js';
import { type Ask, probeProgram } from '../programs/probe.js';
import { type Progress, runProgram } from '../programs/run-program.js';
import { faultOf } from '../provider-fault.js';
import { SERVER_NAME, TOKEN_VARIABLE, TOOL_TIMEOUT_MS, withToolServer } from '../tools/tool-server.js';

const events = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('item.completed'),
    item: z.object({ type: z.string(), text: z.string().optional() }),
  }),
  // Cached tokens are a part of `input_tokens`.
  z.object({
    type: z.literal('turn.completed'),
    usage: z.object({ input_tokens: z.number(), output_tokens: z.number() }),
  }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
]);

const bodySchema = z.object({ error: z.object({ message: z.string() }) });

export const agent: Agent = {
  probe: (settings, env) => probeProgram('codex', settings, env, (ask) => isLoggedOut(ask, settings, env)),
  call: (settings, offered) =>
    withToolServer(offered, async (call, { url }) =>
      runProgram(settings, call, { args: await argumentsFor(settings, call, url), events, read }),
    ),
};

async function argumentsFor(settings: AgentSettings, call: AgentCall, url: string): Promise<string[]> {
  const { trust, hasProfile } = await ownSettings(call);
  const server = `mcp_servers.${SERVER_NAME}`;
  const config = {
    approval_policy: 'never',
    // Installing packages and serving on TROUPE_PORT are ordinary work.
    ...(!hasProfile && { sandbox_mode: 'workspace-write', 'sandbox_workspace_write.network_access': true }),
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
    // As a table, since a key is split at each dot.
    ...(trust ? ['--config', `projects={${JSON.stringify(call.cwd)}={trust_level=${JSON.stringify(trust)}}}`] : []),
    ...modelArgs(settings),
    ...settings.args,
    '-',
  ];
}

function read(event: z.infer<typeof events>, progress: Progress): void {
  if (event.type === 'item.completed') {
    // An item of the type `error` is a warning of its own.
    progress.hasAnswered ||= event.item.type !== 'error';
    if (event.item.type === 'agent_message') progress.text = event.item.text ?? '';
  } else if (event.type === 'turn.failed') {
    progress.ending = endingOf(event.error.message);
  } else {
    progress.usage = { inputTokens: event.usage.input_tokens, outputTokens: event.usage.output_tokens, usd: null };
    progress.ending = { kind: 'finished' };
  }
}

/** Codex names each status but 400, for which it gives the body of the response alone. */
function endingOf(message: string): Ending {
  const body = jsonOf(message);
  if (body === undefined) return faultOf(message);
  return faultOf(bodySchema.safeParse(body).data?.error.message ?? message, 400);
}

async function isLoggedOut(ask: Ask, settings: AgentSettings, env: Environment): Promise<boolean> {
  // `login status` knows of neither a key in the environment nor another provider, which needs no login.
  if (env.CODEX_API_KEY || env.OPENAI_API_KEY || settings.args.length > 0) return false;
  const config = await readFile(settingsFile(env), 'utf8').catch(() => '');
  return !config.includes('model_provider') && /^Not logged in/m.test((await ask('login', 'status')).stderr);
}
