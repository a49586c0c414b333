// A hosted provider refuses a request that is too long. Ollama takes it and says nothing: it drops messages from the
// front, all but the system's and the last, and if those are too long it drops their first tokens. Its count of the
// prompt's tokens, which is of what it kept, is the only sign.

import type { Answer } from './answer.js';
import type { Question } from './server.js';

/** The smallest that Ollama has had as its default. */
const SMALLEST_CONTEXT = 2048;
const OLLAMA = 'fp_ollama';
/** Tokenizers split a text about here before they go further, so it has at least as many tokens as pieces. */
const PIECE = /[^\s\p{L}\p{N}]?\p{L}+|\p{N}+|[^\s\p{L}\p{N}]+/gu;
const MARGIN = 0.8;

/** Compares what is sent with what the server says that it read. */
export class ContextWatch {
  private mayCut: boolean;
  private last = { tokens: 0, length: 0 };

  constructor(baseUrl: string) {
    this.mayCut = new URL(baseUrl).protocol === 'http:';
  }

  /** Whether the server could drop messages from this. A token is taken to be as short as two characters. */
  isAtRisk(question: Question): boolean {
    const { tokens, length } = this.last;
    return this.mayCut && tokens + (JSON.stringify(question).length - length) / 2 > SMALLEST_CONTEXT;
  }

  /** Says so where the server has read only a part of the question. */
  cutIn(question: Question, { usage, fingerprint }: Answer): string | undefined {
    this.mayCut ||= fingerprint === OLLAMA;
    if (!usage || !this.mayCut) return undefined;
    const cached = usage.prompt_tokens_details?.cached_tokens ?? 0;
    // A few servers leave cached tokens out of the count.
    const tokens = usage.prompt_tokens + (cached > usage.prompt_tokens ? cached : 0);
    this.last = { tokens, length: JSON.stringify(question).length };
    const least = Math.floor(
      MARGIN * textsOf(question).reduce((sum, text) => sum + (text.match(PIECE)?.length ?? 0), 0),
    );
    // A cut leaves the tools and the instructions, or half of the context. A count below either is of something else.
    if (tokens >= least || tokens < SMALLEST_CONTEXT / 4) return undefined;
    return `The server read only ${tokens} tokens of a request that has over ${least}.`;
  }
}

/** Without the reasoning, which a server may leave out of the prompt. */
function textsOf({ messages, tools = [] }: Question): string[] {
  const calls = messages.flatMap((message) => (message.role === 'assistant' && message.tool_calls) || []);
  return [
    ...messages.map(({ content }) => (typeof content === 'string' ? content : '')),
    ...tools.map((tool) => (tool.type === 'function' && tool.function.description) || ''),
    // A server may write the arguments out again without their escapes.
    ...calls.map((call) => (call.type === 'function' ? call.function.arguments.replace(/\\./g, ' ') : '')),
  ];
}
