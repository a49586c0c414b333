import { join } from 'node:path';
import { z } from 'zod';
import { jsonOf } from '../../common/json.js';
import { addUsage, noUsage, type Usage } from '../../common/usage.js';
import type { AgentSettings } from '../../contract/model.js';
import type { Environment } from '../../system/process.js';
import { toolActivity } from '../activity.js';
import type { Agent, AgentCall, Ending, Tool } from '../agent.js';
import { denyRules } from '../claude/deny-rules.js';
import { LiveInput } from '../claude/live-input.js';
import { canRefresh, claudeFolder, needs } from '../claude/needs.js';
import { commandOf, modelArgs } from '../programs/command-line.js';
import { type Ask, probeProgram } from '../programs/probe.js';
import { type Program, runProgram } from '../programs/run-program.js';
import { faultOf } from '../provider-fault.js';
import { costOfCall } from '../resuming.js';
import { handOver } from '../sandboxed/store.js';
import { ToolCalls } from '../signs.js';
import { permit } from '../tools/permission.js';
import { SERVER_NAME, TOKEN_VARIABLE, TOOL_TIMEOUT_MS, withToolServer } from '../tools/tool-server.js';

const PERMISSION_TOOL = 'permission_prompt';
const WITHHELD_TOOLS = [
  // These start other agents, now or later, or write to the user's other sessions.
  ...['Agent', 'Task', 'Workflow', 'ScheduleWakeup', 'CronCreate', 'RemoteTrigger', 'ListAgents', 'SendMessage'],
  ...['AskUserQuestion', 'EnterPlanMode', 'EnterWorktree'],
];

const tokensSchema = z
  .object({
    input_tokens: z.number(),
    cache_creation_input_tokens: z.number().nullish(),
    cache_read_input_tokens: z.number().nullish(),
    output_tokens: z.number(),
  })
  .transform((tokens) => ({
    inputTokens:
      tokens.input_tokens + (tokens.cache_creation_input_tokens ?? 0) + (tokens.cache_read_input_tokens ?? 0),
    outputTokens: tokens.output_tokens,
    usd: null,
  }));

const events = z.discriminatedUnion('type', [
  z.object({ type: z.literal('system'), subtype: z.literal('init'), session_id: z.string() }),
  z.object({
    type: z.literal('assistant'),
    error: z.string().nullish(),
    message: z.object({
      id: z.string(),
      usage: tokensSchema,
      content: z.array(
        z.object({
          id: z.string().optional(),
          text: z.string().optional(),
          name: z.string().optional(),
          input: z.unknown().optional(),
        }),
      ),
    }),
  }),
  z.object({
    type: z.literal('user'),
    message: z.object({
      content: z.array(z.object({ tool_use_id: z.string().optional(), content: z.unknown().optional() })),
    }),
  }),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: z.object({
      status: z.string(),
      resetsAt: z.number().nullish(),
      isUsingOverage: z.boolean().nullish(),
    }),
  }),
  z.object({
    type: z.literal('result'),
    subtype: z.string(),
    is_error: z.boolean(),
    result: z.string().nullish(),
    errors: z.array(z.string()).nullish(),
    api_error_status: z.number().nullish(),
    usage: tokensSchema,
    total_cost_usd: z.number().nullish(),
  }),
]);

export const agent: Agent = {
  probe: (settings, env) => probeProgram('claude', settings, env, (ask) => isLoggedOut(ask, env)),
  needs,
  call: (settings, offered) =>
    withToolServer({ ...offered, tools: [...offered.tools, permissionTool(offered)] }, async (call, { url }) => {
      const args = await argumentsFor(settings, call, url);
      const input = new LiveInput(call.prompt);
      call.onListening?.(input.tell);
      return runProgram(settings, call, {
        args,
        input: input.stream,
        env: {
          CLAUDE_CODE_MAX_RETRIES: settings.env.CLAUDE_CODE_MAX_RETRIES ?? '1',
          CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
          MCP_TOOL_TIMEOUT: String(TOOL_TIMEOUT_MS),
          CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT: String(TOOL_TIMEOUT_MS),
        },
        events,
        read: reader(call, input),
      }).finally(() => input.end());
    }),
  async open(settings, kept, { cwd, env }) {
    // Under this folder's name, so that `claude --continue` finds it in no project of the user's.
    await handOver(kept, join(claudeFolder(env), 'projects'), () =>
      join(cwd.replace(/[^a-z\d]/gi, '-').slice(0, 200), `${kept.id}.jsonl`),
    );
    return [...commandOf(settings), ...modelArgs(settings), '--resume', kept.id];
  },
};

async function argumentsFor(settings: AgentSettings, call: AgentCall, url: string): Promise<string[]> {
  // Claude Code fills in the variable, which keeps the token off the command line.
  const server = { type: 'http', url, headers: { Authorization: `Bearer \${${TOKEN_VARIABLE}}` }, alwaysLoad: true };
  return [
    ...['--print', '--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'],
    ...(call.keep ? [] : ['--no-session-persistence']),
    ...(call.keep?.resume ? ['--resume', call.keep.resume.id] : []),
    // Skipping permissions altogether is refused to root.
    ...['--permission-mode', 'acceptEdits', '--add-dir', call.scratch],
    ...['--allowedTools', `Bash,Read,Glob,Grep,WebFetch,WebSearch,mcp__${SERVER_NAME}`],
    ...['--permission-prompt-tool', `mcp__${SERVER_NAME}__${PERMISSION_TOOL}`],
    ...['--disallowedTools', WITHHELD_TOOLS.join(), ...(await denyRules(call))],
    ...['--mcp-config', JSON.stringify({ mcpServers: { [SERVER_NAME]: server } }), '--strict-mcp-config'],
    ...modelArgs(settings),
    ...settings.args,
  ];
}

function reader(call: AgentCall, input: LiveInput): Program<z.infer<typeof events>>['read'] {
  // Each block of a message repeats that message's usage.
  const messages = new Map<string, Usage>();
  const tools = new ToolCalls(call.onSign);
  let resetsAtMs = 0;
  // Words that come at the end of a turn get another, with a result of its own.
  let earlierTurns = noUsage;
  return (event, progress) => {
    if (event.type === 'system') {
      call.keep?.onId(event.session_id);
      progress.ending = undefined;
    } else if (event.type === 'rate_limit_event') {
      const { status, resetsAt, isUsingOverage } = event.rate_limit_info;
      // On extra usage the plan's limit is "rejected" in calls that succeed.
      resetsAtMs = status === 'rejected' && !isUsingOverage ? (resetsAt ?? 0) * 1000 : 0;
    } else if (event.type === 'user') {
      for (const { tool_use_id: id, content } of event.message.content) if (id) tools.ended(id, content);
    } else if (event.type === 'assistant') {
      if (event.error) return;
      messages.set(event.message.id, event.message.usage);
      progress.usage = [...messages.values()].reduce(addUsage, earlierTurns);
      progress.text = event.message.content.findLast((block) => block.text)?.text ?? progress.text;
      for (const { id, text = '', name, input: given } of event.message.content) {
        if (id && name) tools.began(id, name, given);
        call.onActivity?.(name ? toolActivity(name, given) : { kind: 'says', text });
      }
    } else {
      input.end();
      messages.clear();
      tools.abandon();
      // Its tokens are those of one turn, but its cost is that of the whole conversation.
      const usd = typeof event.total_cost_usd === 'number' ? costOfCall(event.total_cost_usd, call) : null;
      earlierTurns = { ...addUsage(earlierTurns, event.usage), usd };
      progress.usage = earlierTurns;
      const cause = event.result || event.errors?.join('\n') || event.subtype;
      progress.ending = event.is_error ? endingOf(cause, event.api_error_status, resetsAtMs) : { kind: 'finished' };
      if (!event.is_error) progress.text = event.result ?? progress.text;
    }
  };
}

/** The time at which a limit is reset says nothing of an outage. */
function endingOf(cause: string, status: number | null | undefined, resetsAtMs: number): Ending {
  const fault = faultOf(cause, status);
  return fault.kind === 'limited' ? faultOf(cause, status, resetsAtMs - Date.now()) : fault;
}

const permissionInput = z.object({ tool_name: z.string(), input: z.record(z.string(), z.unknown()) });

/** Claude Code calls this where it would show a person a prompt, and hides it from the model. */
function permissionTool(call: AgentCall): Tool<typeof permissionInput> {
  return {
    name: PERMISSION_TOOL,
    description: 'Decides a permission prompt.',
    input: permissionInput,
    async call({ tool_name: name, input }) {
      const paths = [input.file_path, input.notebook_path].filter((path) => typeof path === 'string');
      const action = `${name} ${paths.join(' ') || JSON.stringify(input)}`;
      const { granted, answer } = await permit(call, { action, ordinary: paths.length > 0, paths });
      return JSON.stringify(
        granted
          ? { behavior: 'allow', updatedInput: input }
          : { behavior: 'deny', message: `A person answered: ${answer}` },
      );
    },
  };
}

async function isLoggedOut(ask: Ask, env: Environment): Promise<boolean> {
  // `auth status` refreshes a login that has run out, and loses it by leaving before a slow answer.
  if (canRefresh(env)) return false;
  const { stdout } = await ask('auth', 'status');
  return z.object({ loggedIn: z.literal(false), apiProvider: z.literal('firstParty') }).safeParse(jsonOf(stdout))
    .success;
}
