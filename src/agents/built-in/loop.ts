import { randomUUID } from 'node:crypto';
import { addAbortListener } from 'node:events';
import { appendFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type OpenAI from 'openai';
import { addUsage } from '../../common/usage.js';
import type { AgentSettings } from '../../contract/model.js';
import { makeFolder } from '../../system/folders.js';
import { redactor, secretsOf } from '../../system/redact.js';
import { textAt } from '../../workspace/files.js';
import { toolActivity } from '../activity.js';
import type { AgentCall, Ending, Tool } from '../agent.js';
import { lostConversation, type Progress } from '../programs/run-program.js';
import { ToolCalls } from '../signs.js';
import { callTool, inputSchemaOf } from '../tools/call-tool.js';
import { keepTranscript, transcriptFile } from '../transcripts.js';
import { Unread } from '../unread.js';
import type { ToolRequest } from './answer.js';
import { commandTools } from './command-tools.js';
import { Conversation, cut } from './conversation.js';
import { fileTools } from './file-tools.js';
import { inputOf, Model } from './model.js';
import { Server } from './server.js';

export const MOST_TURNS = 200;
const LOGGED_LENGTH = 2000;

/** Asks the model and runs the tools that it calls, until it answers with text alone and has read all that it was told. */
export async function runLoop(settings: AgentSettings, call: AgentCall, progress: Progress): Promise<Ending> {
  const tools = [
    ...fileTools(call),
    ...commandTools(forCommands(settings, call)),
    ...call.tools.map((tool) => abortable(tool, call.signal)),
  ];
  makeFolder(dirname(call.log));
  const conversation = conversationFor(call);
  if (!conversation) return lostConversation;
  const id = call.keep?.resume?.id ?? randomUUID();
  const keep = (): void => keepTranscript(call, id, () => conversation.toText());
  const model = new Model({
    server: new Server(settings, call.env),
    onPiece: () => call.onSign?.({ kind: 'life' }),
    baseUrl: settings.baseUrl ?? '',
    conversation,
    tools: tools.map(definitionOf),
    signal: call.signal,
    onUsage(usage) {
      progress.usage = addUsage(progress.usage, usage);
      call.onUsage(progress.usage);
    },
    log: (text) => log(call, text),
  });
  call.keep?.onId(id);
  const unread = new Unread(call);
  try {
    for (let turn = 0; turn < MOST_TURNS; turn++) {
      if (unread.hasAny) conversation.tell(unread.take());
      keep();
      const got = await model.next();
      if ('fault' in got) return withWarning(got.fault, model.warning);
      const { content, requests, more } = got.answer;
      progress.text = content;
      call.onActivity?.({ kind: 'says', text: content });
      await log(call, content);
      const results: OpenAI.ChatCompletionToolMessageParam[] = [];
      for (const each of requests) results.push(await use(each, { ...call, tools }));
      // It goes back whole: some servers want their own fields, such as the reasoning, returned.
      conversation.add(
        { ...more, role: 'assistant', content, ...(requests.length > 0 && { tool_calls: requests }) },
        ...results,
      );
      if (requests.length === 0 && !unread.hasAny) return withWarning({ kind: 'finished' }, model.warning);
    }
    const message = `The model had not finished after ${MOST_TURNS} turns.`;
    return withWarning({ kind: 'failed', message }, model.warning);
  } finally {
    unread.close();
    keep();
  }
}

/** Troupe itself calls the model, so in a sandbox its commands have none of the agent's keys. */
function forCommands({ env: own, apiKeyEnv }: AgentSettings, call: AgentCall): AgentCall {
  if (!call.supervisor.isSandboxed) return call;
  const { TROUPE_SECRET_NAMES } = call.env;
  const isKey = (name: string): boolean =>
    name === apiKeyEnv || (name in own && secretsOf({ TROUPE_SECRET_NAMES, [name]: own[name] }).length > 0);
  return { ...call, env: Object.fromEntries(Object.entries(call.env).filter(([name]) => !isKey(name))) };
}

function conversationFor(call: AgentCall): Conversation | undefined {
  const { keep, prompt } = call;
  if (!keep?.resume) return new Conversation(instructions(call), prompt);
  const kept = Conversation.fromText(instructions(call), textAt(transcriptFile(keep.dir, keep.resume.id)) ?? '');
  kept?.tell(prompt);
  return kept;
}

function withWarning(ending: Ending, warning: string | undefined): Ending {
  if (warning && ending.kind === 'finished') return { ...ending, warning };
  return warning && ending.kind === 'failed' ? { ...ending, message: `${ending.message}\n${warning}` } : ending;
}

function instructions({ cwd, scratch, mayEdit }: AgentCall): string {
  return [
    `You are a coding agent. You work in ${cwd}, where relative paths and commands start.`,
    mayEdit
      ? 'Read a file before you change it, and run what you changed.'
      : 'Change nothing there: edits are discarded.',
    `You may also read and write in ${scratch}.`,
    'Nobody watches as you work. Go on calling tools until you are done: an answer with no tool call is your last.',
  ].join('\n');
}

/** A tool that waits for a peer or a person must not hold up a call that is being stopped. */
function abortable(tool: Tool, signal: AbortSignal): Tool {
  const call: Tool['call'] = (input) =>
    new Promise((resolve, reject) => {
      const listening = addAbortListener(signal, () => reject(signal.reason));
      tool
        .call(input)
        .then(resolve, reject)
        .finally(() => listening[Symbol.dispose]());
    });
  return { ...tool, call };
}

function definitionOf(tool: Tool): OpenAI.ChatCompletionFunctionTool {
  return {
    type: 'function',
    function: { name: tool.name, description: tool.description, parameters: inputSchemaOf(tool) },
  };
}

async function use(request: ToolRequest, call: AgentCall): Promise<OpenAI.ChatCompletionToolMessageParam> {
  call.signal.throwIfAborted();
  call.onActivity?.(toolActivity(request.function.name, inputOf(request)));
  await log(call, `> ${request.function.name} ${request.function.arguments}`);
  const calls = new ToolCalls(call.onSign);
  calls.began(request.id, request.function.name, inputOf(request));
  const { text, isError } = await callTool(call, request.function.name, inputOf(request));
  calls.ended(request.id, text);
  const content = cut(redactor(call.env)(isError ? `Error: ${text}` : text));
  await log(call, content);
  return { role: 'tool', tool_call_id: request.id, content };
}

async function log(call: AgentCall, text: string): Promise<void> {
  if (text) await appendFile(call.log, `${cut(redactor(call.env)(text), LOGGED_LENGTH)}\n`);
}
