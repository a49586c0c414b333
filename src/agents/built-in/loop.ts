import { addAbortListener } from 'node:events';
import { appendFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type OpenAI from 'openai';
import { z } from 'zod';
import { jsonOf } from '../../common/json.js';
import { addUsage } from '../../common/usage.js';
import type { AgentSettings } from '../../contract/model.js';
import { makeFolder } from '../../system/folders.js';
import { redactor } from '../../system/redact.js';
import type { AgentCall, Ending, Tool } from '../agent.js';
import type { Progress } from '../programs/run-program.js';
import { faultOf } from '../provider-fault.js';
import { callTool, inputSchemaOf } from '../tools/call-tool.js';
import { commandTools } from './command-tools.js';
import { Conversation, cut } from './conversation.js';
import { fileTools } from './file-tools.js';

export const MOST_TURNS = 200;
const MOST_BAD_TURNS_IN_A_ROW = 3;
const LOGGED_LENGTH = 2000;
const CUT_OFF = 'Your answer was cut off at the output limit, so none of it was used. Try again in smaller pieces.';
const EMPTY = 'Your answer was empty. Call a tool, or give your final answer.';

const requestSchema = z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) });
const choiceSchema = z.object({
  finish_reason: z.string().nullish(),
  message: z.looseObject({ content: z.string().nullish(), tool_calls: z.array(requestSchema.loose()).nullish() }),
});
const completionSchema = z.object({
  choices: z.tuple([choiceSchema], z.unknown()),
  usage: z.object({ prompt_tokens: z.number(), completion_tokens: z.number(), cost: z.number().nullish() }).nullish(),
});

/** Asks the model and runs the tools that it calls, until it answers with text alone. */
export async function runLoop(
  client: OpenAI,
  { model = '' }: AgentSettings,
  call: AgentCall,
  progress: Progress,
): Promise<Ending> {
  const tools = [...fileTools(call), ...commandTools(call), ...call.tools.map((tool) => abortable(tool, call.signal))];
  makeFolder(dirname(call.log));
  const conversation = new Conversation(instructions(call), call.prompt);
  const request = { model, tools: tools.map(definitionOf) };
  let badTurns = 0;
  for (let turn = 0; turn < MOST_TURNS; turn++) {
    const body = await client.chat.completions.create(
      { ...request, messages: conversation.messages() },
      // The SDK never removes its listener, so each request gets a signal of its own.
      { signal: AbortSignal.any([call.signal]) },
    );
    const completion = completionSchema.safeParse(body).data;
    if (!completion)
      return faultOf(`The server's answer is no chat completion; check \`base_url\`. It said: ${JSON.stringify(body)}`);
    if (completion.usage) {
      const { prompt_tokens: inputTokens, completion_tokens: outputTokens, cost: usd = null } = completion.usage;
      progress.usage = addUsage(progress.usage, { inputTokens, outputTokens, usd });
      call.onUsage(progress.usage);
    }
    const [choice] = completion.choices;
    const fault = faultIn(choice);
    if (fault) {
      await log(call, fault);
      if (++badTurns === MOST_BAD_TURNS_IN_A_ROW)
        return {
          kind: 'failed',
          message: `The model gave ${badTurns} unusable answers in a row. It was last told: ${fault}`,
        };
      // The answer itself is left out, since servers refuse a conversation that holds a malformed call.
      conversation.add({ role: 'assistant', content: '(an unusable answer)' }, { role: 'user', content: fault });
      continue;
    }
    badTurns = 0;
    progress.text = choice.message.content ?? '';
    await log(call, progress.text);
    const requests = choice.message.tool_calls ?? [];
    if (requests.length === 0) return { kind: 'finished' };
    const results: OpenAI.ChatCompletionToolMessageParam[] = [];
    for (const each of requests) results.push(await use(each, { ...call, tools }));
    // It goes back whole: some servers want their own fields, such as the reasoning, returned.
    conversation.add(
      { ...choice.message, role: 'assistant', tool_calls: requests.map((each) => ({ ...each, type: 'function' })) },
      ...results,
    );
  }
  return { kind: 'failed', message: `The model had not finished after ${MOST_TURNS} turns.` };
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

function faultIn({ finish_reason: reason, message }: z.infer<typeof choiceSchema>): string | undefined {
  if (reason === 'length') return CUT_OFF;
  const malformed = message.tool_calls?.find((request) => inputOf(request) === undefined);
  if (malformed)
    return `The arguments of your call to ${malformed.function.name} were not valid JSON, so no tool ran. Call it again.`;
  return message.content?.trim() || message.tool_calls?.length ? undefined : EMPTY;
}

function inputOf(request: z.infer<typeof requestSchema>): unknown {
  return jsonOf(request.function.arguments || '{}');
}

async function use(
  request: z.infer<typeof requestSchema>,
  call: AgentCall,
): Promise<OpenAI.ChatCompletionToolMessageParam> {
  call.signal.throwIfAborted();
  await log(call, `> ${request.function.name} ${request.function.arguments}`);
  const { text, isError } = await callTool(call, request.function.name, inputOf(request));
  const content = cut(redactor(call.env)(isError ? `Error: ${text}` : text));
  await log(call, content);
  return { role: 'tool', tool_call_id: request.id, content };
}

async function log(call: AgentCall, text: string): Promise<void> {
  if (text) await appendFile(call.log, `${cut(redactor(call.env)(text), LOGGED_LENGTH)}\n`);
}
