import type OpenAI from 'openai';
import { clip, LONGEST } from '../../common/caps.js';
import { jsonOf } from '../../common/json.js';
import type { Usage } from '../../common/usage.js';
import { type Fault, isFullContext, isMalformedCall } from '../provider-fault.js';
import type { Answer, ToolRequest } from './answer.js';
import { ContextWatch } from './context-watch.js';
import type { Conversation } from './conversation.js';
import type { Server } from './server.js';

const MOST_BAD_ANSWERS_IN_A_ROW = 3;
const CUT_OFF = 'Your answer was cut off at the output limit, so none of it was used. Try again in smaller pieces.';
const EMPTY = 'Your answer was empty. Call a tool, or give your final answer.';
const UNFINISHED = 'Your answer broke off, as happens at a malformed tool call, so no tool ran. Try again.';
const SMALL_CONTEXT =
  "The model's context is too small. Give it 32,000 tokens or more, or choose another model: Ollama takes OLLAMA_CONTEXT_LENGTH=64000, and llama.cpp --ctx-size 64000.";

export interface Dialogue {
  server: Server;
  baseUrl: string;
  conversation: Conversation;
  tools: OpenAI.ChatCompletionFunctionTool[];
  signal: AbortSignal;
  onUsage(usage: Usage): void;
  /** Called for each piece of an answer, as it comes. */
  onPiece?(): void;
  log(text: string): Promise<void>;
}

type Got = { answer: Answer } | { fault: Fault };
/** Why one request brought nothing of use: each says what the server or the model is to be told of. */
type Setback = { unusable: string } | { overflow: string } | { broken: Fault };

/** Gets a usable answer out of a model. Each way of asking again has a ceiling. */
export class Model {
  /** Set once turns had to be dropped for a small context. */
  warning: string | undefined;
  private readonly watch: ContextWatch;

  constructor(private readonly dialogue: Dialogue) {
    this.watch = new ContextWatch(dialogue.baseUrl);
  }

  async next(): Promise<Got> {
    const { conversation, log } = this.dialogue;
    for (let bad = 0; ; ) {
      const got = await this.ask();
      if ('answer' in got || 'fault' in got) return got;
      if ('overflow' in got) {
        const message = `${got.overflow}\n${SMALL_CONTEXT}`;
        await log(message);
        if (!conversation.halve()) return { fault: { kind: 'rejected', message } };
        this.warning = `Earlier turns were dropped for want of room. ${SMALL_CONTEXT}`;
        continue;
      }
      await log('broken' in got ? got.broken.message : got.unusable);
      if (++bad === MOST_BAD_ANSWERS_IN_A_ROW) return { fault: 'broken' in got ? got.broken : givenUp(got.unusable) };
      // The answer itself is left out, since servers refuse a conversation that holds a malformed call.
      if ('unusable' in got)
        conversation.add(
          { role: 'assistant', content: '(an unusable answer)' },
          { role: 'user', content: got.unusable },
        );
    }
  }

  private async ask(): Promise<Got | Setback> {
    const { server, conversation, tools, signal, onUsage, onPiece } = this.dialogue;
    // With no turns the task is the last message, which is kept too.
    conversation.isTaskPinned ||=
      conversation.hasTurns && this.watch.isAtRisk({ tools, messages: conversation.messages() });
    const question = { tools, messages: conversation.messages() };
    const reply = await server.ask(question, signal, onPiece);
    if ('fault' in reply) return reply.isBroken ? { broken: reply.fault } : this.afterFault(reply.fault);
    const { answer } = reply;
    if (answer.usage) {
      const { prompt_tokens: inputTokens, completion_tokens: outputTokens, cost: usd = null } = answer.usage;
      onUsage({ inputTokens, outputTokens, usd });
    }
    conversation.wantsReasoning ||= typeof answer.more.reasoning_content === 'string';
    // An answer to a part of the question may be to no task at all, so none of it is run.
    const overflow = this.watch.cutIn(question, answer);
    if (overflow) return { overflow };
    const unusable = faultIn(answer);
    return unusable ? { unusable } : reply;
  }

  private async afterFault(fault: Fault): Promise<Got | Setback> {
    const { conversation } = this.dialogue;
    const { kind, message } = fault;
    if (kind === 'failed' && isMalformedCall(message)) {
      const said = clip(message, LONGEST.excerpt);
      return { unusable: `The server could not read your tool call, so no tool ran. Call it again. It said: ${said}` };
    }
    if (kind === 'failed' && isFullContext(message)) return { overflow: message };
    if (kind !== 'rejected' || !/reasoning_content/.test(message) || conversation.wantsReasoning) return { fault };
    conversation.wantsReasoning = true;
    return this.ask();
  }
}

export function inputOf(request: ToolRequest): unknown {
  return jsonOf(request.function.arguments || '{}');
}

function faultIn({ finishReason, content, requests, more }: Answer): string | undefined {
  // Ollama has no way to report an error once its stream has begun, and just ends it.
  if (!finishReason) return UNFINISHED;
  if (finishReason === 'length') return CUT_OFF;
  if (/filter|error|resource/.test(finishReason))
    return `The server ended your answer with "${finishReason}". Try again.`;
  const malformed = requests.find((request) => inputOf(request) === undefined);
  if (malformed)
    return `The arguments of your call to ${malformed.function.name} were not valid JSON, so no tool ran. Call it again.`;
  if (content.trim() || requests.length > 0) return undefined;
  return more.refusal ? `You refused: ${clip(String(more.refusal))}` : EMPTY;
}

function givenUp(told: string): Fault {
  // A server ends an answer at the end of its context in the same way.
  const mend = told === CUT_OFF ? "\nIf the model's context is small, give it a larger one." : '';
  const message = `The model gave ${MOST_BAD_ANSWERS_IN_A_ROW} unusable answers in a row. It was last told: ${told}${mend}`;
  return { kind: 'failed', message };
}
