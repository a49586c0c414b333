import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { Activity } from '../../common/activity.js';
import { jsonOf } from '../../common/json.js';
import { noUsage } from '../../common/usage.js';
import type { AgentSettings } from '../../contract/model.js';
import type { Environment, ProcessResult } from '../../system/process.js';
import type { Agent, AgentCall, Ending } from '../agent.js';
import { needs } from '../codex/needs.js';
import { ownSettings, settingsFile, usersPermissions } from '../codex/own-settings.js';
import { movedTo } from '../codex/record.js';
import { commandOf, modelArgs } from '../programs/command-line.js';
import { type Ask, probeProgram } from '../programs/probe.js';
import { type Program, type Progress, runProgram } from '../programs/run-program.js';
import { faultOf } from '../provider-fault.js';
import { handOver } from '../sandboxed/store.js';
import { ToolCalls } from '../signs.js';
import { SERVER_NAME, TOKEN_VARIABLE, TOOL_TIMEOUT_MS, withToolServer } from '../tools/tool-server.js';

/** The other items are words, warnings, and a list of things to do, which stays open for the whole turn. */
const TOOL_ITEMS = new Set(['command_execution', 'mcp_tool_call', 'file_change', 'web_search']);

const itemSchema = z.looseObject({
  id: z.string().optional(),
  type: z.string(),
  text: z.string().optional(),
  command: z.string().optional(),
  tool: z.string().optional(),
  changes: z.array(z.object({ path: z.string() })).optional(),
});

const events = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: z.string() }),
  z.object({ type: z.literal('item.started'), item: itemSchema }),
  z.object({ type: z.literal('item.completed'), item: itemSchema }),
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
  needs,
  call: (settings, offered) =>
    withToolServer(offered, (call, { url }) =>
      runProgram(settings, call, {
        args: argumentsFor(settings, call, url),
        events,
        read: reader(call),
        explain: call.supervisor.isSandboxed ? explainNesting : undefined,
      }),
    ),
  async open(settings, kept, { cwd, env, sandbox }) {
    const sessions = join(dirname(settingsFile(env)), 'sessions');
    await handOver(
      kept,
      sessions,
      (path) => path,
      (record) => movedTo(cwd, record),
    );
    // A conversation remembers its permissions, and in Troupe's sandbox it had all.
    const own = sandbox ? configArgs(usersPermissions(env)) : [];
    return [...commandOf(settings), 'resume', ...own, ...modelArgs(settings), '--cd', cwd, kept.id];
  },
};

function argumentsFor(settings: AgentSettings, call: AgentCall, url: string): string[] {
  const { trust, hasProfile, writable } = ownSettings(call);
  // A conversation remembers an `--add-dir`. Once that folder is gone, if it lay in /tmp, no command can start.
  // The setting is not remembered, but it replaces the user's, in which a relative path means another folder.
  const isSet = call.keep && !hasProfile && writable.every((path) => /^[/~]/.test(path));
  const server = `mcp_servers.${SERVER_NAME}`;
  const config = {
    approval_policy: 'never',
    // Installing packages and serving on TROUPE_PORT are ordinary work.
    ...(!hasProfile && { sandbox_mode: 'workspace-write', 'sandbox_workspace_write.network_access': true }),
    ...(isSet && { 'sandbox_workspace_write.writable_roots': [...writable, call.scratch] }),
    // Troupe's sandbox allows no more than its own would, which does not start inside another on every system.
    ...(call.supervisor.isSandboxed && !hasProfile && { sandbox_mode: 'danger-full-access' }),
    // The user's settings may name folders that are not there.
    ...(call.supervisor.isSandboxed && { sqlite_home: dirname(settingsFile(call.env)), log_dir: '/tmp' }),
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
    ...['exec', '--json', '--skip-git-repo-check', ...(isSet ? [] : ['--add-dir', call.scratch])],
    ...(call.keep ? [] : ['--ephemeral']),
    ...configArgs(config),
    // As a table, since a key is split at each dot.
    ...(trust ? ['--config', `projects={${JSON.stringify(call.cwd)}={trust_level=${JSON.stringify(trust)}}}`] : []),
    ...modelArgs(settings),
    ...settings.args,
    // Without `--cd` it goes on in the conversation's old folder, which may be another task's by now.
    ...(call.keep?.resume ? ['--cd', call.cwd, 'resume', call.keep.resume.id] : []),
    '-',
  ];
}

function configArgs(config: object): string[] {
  return Object.entries(config).flatMap(([key, value]) => ['--config', `${key}=${JSON.stringify(value)}`]);
}

function reader(call: AgentCall): Program<z.infer<typeof events>>['read'] {
  const tools = new ToolCalls(call.onSign);
  return (event, progress) => {
    if ('item' in event && TOOL_ITEMS.has(event.item.type)) {
      const { id = '', ...whole } = event.item;
      // It names the files of a change and not the change, so no two are known to be the same.
      tools.began(id, whole.tool ?? whole.type, whole.changes && id);
      if (event.type === 'item.completed') tools.ended(id, whole);
    }
    read(event, progress, call);
  };
}

function read(event: z.infer<typeof events>, progress: Progress, { keep, onActivity }: AgentCall): void {
  if (event.type === 'thread.started') {
    keep?.onId(event.thread_id);
  } else if (event.type === 'item.started') {
    onActivity?.(activityOf(event.item));
  } else if (event.type === 'item.completed') {
    // An item of the type `error` is a warning of its own.
    progress.hasAnswered ||= event.item.type !== 'error';
    if (event.item.type !== 'agent_message') return;
    progress.text = event.item.text ?? '';
    onActivity?.({ kind: 'says', text: progress.text });
  } else if (event.type === 'turn.failed') {
    progress.ending = endingOf(event.error.message);
  } else {
    // It counts from the start of the conversation.
    const counted = keep?.resume?.spent ?? noUsage;
    const inputTokens = Math.max(0, event.usage.input_tokens - counted.inputTokens);
    const outputTokens = Math.max(0, event.usage.output_tokens - counted.outputTokens);
    progress.usage = { inputTokens, outputTokens, usd: null };
    progress.ending = { kind: 'finished' };
  }
}

function activityOf({ type, command, tool, changes }: z.infer<typeof itemSchema>): Activity {
  if (command) return { kind: 'runs', command: command.replace(/^\S*sh -l?c (['"]?)(.*)\1$/s, '$2') };
  return changes?.[0] ? { kind: 'edits', path: changes[0].path } : { kind: 'uses', tool: tool ?? type };
}

/** Its profile is not dropped unasked, since that may deny what Troupe's sandbox allows. */
function explainNesting({ output }: ProcessResult, told: Ending | undefined): Ending | undefined {
  const cause = /sandbox helper failed.*?(bwrap: [^\n(]*)/.exec(output)?.[1];
  if (told || !cause) return undefined;
  const message = `Your permission profile needs Codex's own sandbox, which does not start inside Troupe's (${cause.trim()}). Run Troupe as a user other than root, or do without the profile by giving the agent \`args: [--sandbox, danger-full-access]\`.`;
  return { kind: 'rejected', message };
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
