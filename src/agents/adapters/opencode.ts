import { existsSync } from 'node:fs';
import stripJsonComments from 'strip-json-comments';
import { z } from 'zod';
import { addUsage, noUsage } from '../../common/usage.js';
import type { Environment } from '../../system/process.js';
import { toolActivity } from '../activity.js';
import type { Agent, AgentCall } from '../agent.js';
import { databaseForPerson, moveSession, takeBackDatabase } from '../opencode/move-session.js';
import { needs } from '../opencode/needs.js';
import { RunningTools } from '../opencode/running-tools.js';
import { commandOf, modelArgs } from '../programs/command-line.js';
import { probeProgram } from '../programs/probe.js';
import { lostConversation, type Program, type Progress, runProgram } from '../programs/run-program.js';
import { faultOf, passingFault } from '../provider-fault.js';
import { storeOf } from '../sandboxed/store.js';
import { ToolCalls } from '../signs.js';
import { SERVER_NAME, TOKEN_VARIABLE, TOOL_TIMEOUT_MS, withToolServer } from '../tools/tool-server.js';

// It prints no event while it waits out a limit, which may take hours. Only its log tells.
const STREAM_ERROR = /^timestamp=\S+ level=ERROR .*message="stream error" .*small=false .*?error="(.*)"/;

const MOST_ERRORS_IN_A_ROW = 3;

const events = z.discriminatedUnion('type', [
  z.object({ type: z.literal('step_start'), sessionID: z.string() }),
  // It tells of a tool only once that has ended.
  z.object({
    type: z.literal('tool_use'),
    part: z.object({
      tool: z.string(),
      state: z.object({ input: z.unknown().optional(), output: z.unknown().optional(), error: z.unknown().optional() }),
    }),
  }),
  z.object({ type: z.literal('text'), part: z.object({ text: z.string() }) }),
  z.object({
    type: z.literal('step_finish'),
    part: z.object({
      reason: z.string(),
      cost: z.number(),
      tokens: z.object({
        input: z.number(),
        output: z.number(),
        reasoning: z.number(),
        cache: z.object({ read: z.number(), write: z.number() }),
      }),
    }),
  }),
  z.object({
    type: z.literal('error'),
    error: z.object({
      name: z.string(),
      data: z.object({ message: z.string().optional(), statusCode: z.number().optional() }).optional(),
    }),
  }),
]);

export const agent: Agent = {
  probe: (settings, env) => probeProgram('opencode', settings, env),
  async needs(settings, call) {
    if (call.keep?.resume) await takeBackDatabase({ dir: call.keep.dir, id: call.keep.resume.id });
    return needs(settings, call);
  },
  async call(settings, offered) {
    const id = offered.keep?.resume?.id;
    if (id && !(await moveSession(settings, id, offered))) {
      offered.signal.throwIfAborted();
      return { ending: lostConversation, text: '', usage: noUsage };
    }
    const running = new RunningTools(offered.onSign);
    return withToolServer(offered, (call, { url }) =>
      runProgram(settings, call, {
        args: [
          ...['run', '--format', 'json', '--auto', '--print-logs', '--log-level', call.onSign ? 'INFO' : 'ERROR'],
          // A title that is given saves a call to the model.
          ...(id ? ['--session', id] : ['--title', `Troupe ${call.role}`]),
          ...modelArgs(settings),
          ...settings.args,
        ],
        env: { OPENCODE_CONFIG_CONTENT: configuration(call.env, url) },
        events,
        read: reader(call, running),
        readLog: (line) => running.readLog(line),
        retrying(line) {
          const cause = STREAM_ERROR.exec(line)?.[1];
          return cause === undefined ? undefined : passingFault(cause);
        },
      }),
    );
  },
  async open(settings, kept, place) {
    const command = [...commandOf(settings), ...modelArgs(settings), '--session', kept.id];
    if (!existsSync(storeOf(kept))) return (await moveSession(settings, kept.id, place)) ? command : undefined;
    const database = await databaseForPerson(settings, kept, place);
    return database ? ['env', `OPENCODE_DB=${database}`, ...command] : undefined;
  },
};

const section = z.record(z.string(), z.unknown()).optional();
const inlineSchema = z.looseObject({
  mcp: section,
  permission: z.preprocess((value) => (typeof value === 'string' ? { '*': value } : value), section),
});

/** opencode lays this over the user's files. The user's own inline configuration is kept. */
function configuration(env: Environment, url: string): string {
  const own = inlineSchema.parse(
    JSON.parse(stripJsonComments(env.OPENCODE_CONFIG_CONTENT || '{}', { trailingCommas: true })),
  );
  const headers = { Authorization: `Bearer {env:${TOKEN_VARIABLE}}` };
  return JSON.stringify({
    ...own,
    mcp: { ...own.mcp, [SERVER_NAME]: { type: 'remote', url, headers, oauth: false, timeout: TOOL_TIMEOUT_MS } },
    permission: { ...own.permission, task: 'deny' },
    snapshot: false,
  });
}

/** At a full context it sums up the conversation and goes on, without end where the task alone is too long. */
function reader(call: AgentCall, running: RunningTools): Program<z.infer<typeof events>>['read'] {
  const tools = new ToolCalls(call.onSign);
  let errors = 0;
  return (event, progress) => {
    running.readEvent(event.type);
    if (event.type === 'tool_use') {
      const { input, ...result } = event.part.state;
      tools.began('', event.part.tool, input);
      tools.ended('', result);
    }
    const hasWorked = event.type === 'step_finish' && event.part.reason === 'tool-calls';
    progress.hasAnswered ||= hasWorked;
    if (hasWorked) errors = 0;
    if (event.type === 'error') progress.isStuck = ++errors === MOST_ERRORS_IN_A_ROW;
    read(event, progress, call);
  };
}

function read(event: z.infer<typeof events>, progress: Progress, { keep, onActivity }: AgentCall): void {
  if (event.type === 'step_start') {
    keep?.onId(event.sessionID);
    // It has got over any error so far.
    progress.ending = undefined;
  } else if (event.type === 'text') {
    progress.text = event.part.text;
    onActivity?.({ kind: 'says', text: progress.text });
  } else if (event.type === 'tool_use') {
    onActivity?.(toolActivity(event.part.tool, event.part.state.input));
  } else if (event.type === 'error') {
    const { name, data } = event.error;
    progress.ending = faultOf(data?.message ?? name, name === 'ProviderAuthError' ? 401 : data?.statusCode);
  } else if (event.type === 'step_finish') {
    const { tokens, cost, reason } = event.part;
    progress.usage = addUsage(progress.usage, {
      inputTokens: tokens.input + tokens.cache.read + tokens.cache.write,
      outputTokens: tokens.output + tokens.reasoning,
      // It says 0 for a model whose price it does not know.
      usd: cost || null,
    });
    if (reason !== 'tool-calls') progress.ending ??= { kind: 'finished' };
  }
}
