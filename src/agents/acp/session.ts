import { createRequire } from 'node:module';
import * as protocol from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Activity } from '../../common/activity.js';
import { TroupeError } from '../../common/errors.js';
import { packagePath } from '../../common/package-path.js';
import { addUsage, noUsage } from '../../common/usage.js';
import type { AgentSettings } from '../../contract/model.js';
import { saidSoFar } from '../activity.js';
import type { AgentCall, Ending } from '../agent.js';
import { lostConversation, type Progress } from '../programs/run-program.js';
import { costOfCall } from '../resuming.js';
import { ToolCalls } from '../signs.js';
import { permit } from '../tools/permission.js';
import { SERVER_NAME, TOKEN_VARIABLE, type ToolServer } from '../tools/tool-server.js';
import { Unread } from '../unread.js';

/** A program that does not speak the protocol may wait for ever. */
const GREETING_TIMEOUT_MS = 60_000;
const ORDINARY_KINDS = new Set<unknown>(['read', 'edit', 'delete', 'move', 'search', 'execute', 'think', 'fetch']);

export interface Session {
  settings: AgentSettings;
  call: AgentCall;
  server: ToolServer;
  progress: Progress;
}

const count = z
  .number()
  .nullish()
  .transform((tokens) => tokens ?? 0);
/** Usage is not yet a stable part of the protocol. These are its draft, and Gemini CLI's own form. */
const tokensSchema = z.union([
  z
    .object({
      usage: z.object({
        inputTokens: count,
        outputTokens: count,
        thoughtTokens: count,
        cachedReadTokens: count,
        cachedWriteTokens: count,
      }),
    })
    .transform(({ usage }) => ({
      inputTokens: usage.inputTokens + usage.cachedReadTokens + usage.cachedWriteTokens,
      outputTokens: usage.outputTokens + usage.thoughtTokens,
    })),
  z
    .object({
      _meta: z.object({ quota: z.object({ token_count: z.object({ input_tokens: count, output_tokens: count }) }) }),
    })
    .transform(({ _meta: { quota } }) => ({
      inputTokens: quota.token_count.input_tokens,
      outputTokens: quota.token_count.output_tokens,
    })),
]);

/** Holds one session, and notes in `progress` how it goes. Words that come meanwhile cancel its turn, and begin the next. */
export function converse(stream: protocol.Stream, session: Session): Promise<void> {
  const { call, progress } = session;
  let turn: { cancel(): void; isUnderWay?: boolean } | undefined;
  // An agent may forget the prompt of a turn that is cancelled before it has come to anything.
  const interrupt = (): void => {
    if (turn?.isUnderWay && unread.hasAny) turn.cancel();
  };
  const unread: Unread = new Unread(call, interrupt);
  const tools = new ToolCalls(call.onSign);
  const client = protocol
    .client({ name: 'troupe' })
    .onRequest('session/request_permission', ({ params }) => {
      // This may be all that is said of a tool before it runs.
      follow({ ...params.toolCall, sessionUpdate: 'tool_call_update' }, tools);
      return decide(call, params);
    })
    .onNotification('session/update', ({ params: { update } }) => {
      call.onSign?.({ kind: 'life' });
      // A session that is loaded is first told over again.
      if (!turn) return;
      note(update, session);
      follow(update, tools);
      turn.isUnderWay ||= update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update';
      interrupt();
    });
  const talk = async (agent: protocol.ClientContext): Promise<void> => {
    const sessionId = await open(agent, session);
    if (sessionId === undefined) {
      progress.ending = lostConversation;
      return;
    }
    for (let text = call.prompt; ; text = unread.take()) {
      turn = { cancel: once(() => void agent.notify('session/cancel', { sessionId }).catch(() => {})) };
      progress.text = '';
      const response = await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
      tools.abandon();
      progress.usage = addUsage(progress.usage, { ...noUsage, ...tokensSchema.safeParse(response).data });
      call.onUsage(progress.usage);
      if (unread.hasAny) continue;
      unread.close();
      progress.ending = endingOf(response.stopReason, progress.text);
      return;
    }
  };
  return client.connectWith(stream, talk).finally(() => unread.close());
}

function once(act: () => void): () => void {
  let isDone = false;
  return () => {
    if (!isDone) act();
    isDone = true;
  };
}

/** Undefined where the call's conversation cannot be loaded. */
async function open(agent: protocol.ClientContext, { settings, call, server }: Session): Promise<string | undefined> {
  const { agentCapabilities: can, protocolVersion } = await greet(agent);
  if (protocolVersion !== protocol.PROTOCOL_VERSION) {
    const message = `The agent speaks version ${protocolVersion} of the Agent Client Protocol, and Troupe version ${protocol.PROTOCOL_VERSION}. Install a release of it that speaks that one.`;
    throw new TroupeError('acp-version', message);
  }
  const resume = call.keep?.resume;
  // In another folder, some agents do not find a session, and some go on working in the old one.
  if (resume && !(can?.loadSession && resume.folder === call.cwd)) return undefined;
  const place: protocol.NewSessionRequest = {
    cwd: call.cwd,
    mcpServers: [can?.mcpCapabilities?.http ? overHttp(server) : overBridge(server)],
    ...(can?.sessionCapabilities?.additionalDirectories && { additionalDirectories: [call.scratch] }),
  };
  const opened: protocol.NewSessionResponse | undefined = resume
    ? await agent.request('session/load', { ...place, sessionId: resume.id }).then(
        (loaded) => ({ ...loaded, sessionId: resume.id }),
        () => undefined,
      )
    : await agent.request('session/new', place);
  if (!opened) return undefined;
  const { sessionId, configOptions } = opened;
  if (can?.loadSession) call.keep?.onId(sessionId);
  if (settings.model) {
    const configId = configOptions?.find((option) => option.category === 'model')?.id;
    if (!configId)
      throw new TroupeError(
        'acp-model',
        'The agent offers no choice of model. Remove `model`, and choose one in its `command`.',
      );
    await agent.request('session/set_config_option', { sessionId, configId, value: settings.model });
  }
  return sessionId;
}

function greet(agent: protocol.ClientContext): Promise<protocol.InitializeResponse> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      reject,
      GREETING_TIMEOUT_MS,
      new Error('it does not answer in the Agent Client Protocol.'),
    );
    agent
      .request('initialize', { protocolVersion: protocol.PROTOCOL_VERSION, clientCapabilities: {} })
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

function overHttp({ url, token }: ToolServer): protocol.McpServer {
  return { type: 'http', name: SERVER_NAME, url, headers: [{ name: 'Authorization', value: `Bearer ${token}` }] };
}

/** What the bridge loads. Its packages lie inside Troupe's folder or around it. */
export function bridgeFiles(): string[] {
  const sdk = createRequire(packagePath('package.json')).resolve('@modelcontextprotocol/sdk/server/stdio.js');
  const around = /^.*?\/node_modules(?=\/)/.exec(sdk) ?? [];
  return [...['dist', 'package.json', 'node_modules'].map((name) => packagePath(name)), ...around];
}

function overBridge({ url, token }: ToolServer): protocol.McpServer {
  const env = [
    { name: 'TROUPE_MCP_URL', value: url },
    { name: TOKEN_VARIABLE, value: token },
  ];
  return { name: SERVER_NAME, command: process.execPath, args: [packagePath('dist', 'mcp-bridge.js')], env };
}

function note(update: protocol.SessionUpdate, { call, progress }: Session): void {
  if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
    progress.text += update.content.text;
    call.onActivity?.(saidSoFar(progress.text));
  } else if (update.sessionUpdate === 'tool_call') {
    progress.text = '';
    progress.hasAnswered = true;
    call.onActivity?.(activityOf(update));
  } else if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD' && update.cost.amount > 0) {
    progress.usage = { ...progress.usage, usd: costOfCall(update.cost.amount, call) };
    call.onUsage(progress.usage);
  }
}

/** An update holds only the fields that have changed. */
function follow(update: protocol.SessionUpdate, tools: ToolCalls): void {
  if (update.sessionUpdate !== 'tool_call' && update.sessionUpdate !== 'tool_call_update') return;
  const { toolCallId: id, status, kind, title, rawInput, rawOutput, content } = update;
  const hasEnded = status === 'completed' || status === 'failed';
  // A title may hold a command, and so is no name. An edit that shows neither input nor diff is like no other.
  const input = rawInput ?? (kind === 'edit' && !content?.length ? id : [title, content]);
  if (update.sessionUpdate === 'tool_call' || (!tools.isOpen(id) && !hasEnded))
    tools.began(id, `a tool (${kind ?? 'other'})`, input);
  if (hasEnded) tools.ended(id, [title, rawInput, rawOutput, content]);
}

function activityOf({ kind, title, locations, rawInput }: protocol.ToolCall): Activity {
  const path = locations?.[0]?.path;
  if (path && kind === 'read') return { kind: 'reads', path };
  if (path && (kind === 'edit' || kind === 'delete' || kind === 'move')) return { kind: 'edits', path };
  if (kind !== 'execute') return { kind: 'uses', tool: title };
  return { kind: 'runs', command: z.object({ command: z.string() }).safeParse(rawInput).data?.command ?? title };
}

async function decide(
  call: AgentCall,
  { toolCall, options }: protocol.RequestPermissionRequest,
): Promise<protocol.RequestPermissionResponse> {
  const title = toolCall.title ?? toolCall.kind ?? 'a tool';
  const diffs = toolCall.content?.filter((content) => content.type === 'diff') ?? [];
  const paths = [...new Set([...(toolCall.locations ?? []), ...diffs].map(({ path }) => path))];
  // Agents differ in where they name the server of an MCP tool.
  const isTroupeTool = `${toolCall.name} ${toolCall.toolCallId} ${title}`.includes(SERVER_NAME);
  const ordinary = isTroupeTool || ORDINARY_KINDS.has(toolCall.kind) || paths.length > 0;
  const { granted } = await permit(call, { action: [title, ...paths].join(' '), ordinary, paths });
  // Never "always", which an agent may write into the user's settings.
  const option = options.find(({ kind }) => kind === (granted ? 'allow_once' : 'reject_once'));
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}

function endingOf(reason: protocol.StopReason, lastWords: string): Ending {
  return reason === 'end_turn'
    ? { kind: 'finished' }
    : { kind: 'failed', message: `The agent stopped early: ${reason}.\n${lastWords}`.trim() };
}
