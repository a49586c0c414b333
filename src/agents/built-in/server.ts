import OpenAI, { APIConnectionError, APIConnectionTimeoutError, APIError } from 'openai';
import prettyMs from 'pretty-ms';
import { Agent, errors, fetch } from 'undici';
import { messageOf, rootCause } from '../../common/errors.js';
import type { AgentSettings } from '../../contract/model.js';
import type { Environment } from '../../system/process.js';
import { type Fault, faultOf } from '../provider-fault.js';
import { type Answer, NoAnswer, readAnswer } from './answer.js';

export type Question = Pick<OpenAI.ChatCompletionCreateParams, 'messages' | 'tools'>;
/** `isBroken`: the connection was lost in mid-answer, so asking again may well work. */
export type Reply = { answer: Answer } | { fault: Fault; isBroken?: boolean };

/** A local server is silent for long while it loads a model, reads a prompt or holds back a tool call until it is whole. */
const LONGEST_SILENCE_MS = 20 * 60_000;

/** The ways to ask, best first. A server that rejects one by name is asked in the next from then on. */
const WAYS = [
  { fields: { stream: true, stream_options: { include_usage: true } }, rejection: /stream|include_usage/i },
  { fields: { stream: true }, rejection: /\bstream(?:ing)?\b/i },
  { fields: {} },
];

/** A Chat Completions server, for the length of one call. */
export class Server {
  private readonly client: OpenAI;
  private readonly host: string;
  private way = 0;
  /** Where the latest request was redirected to. */
  private movedTo: string | undefined;

  constructor(
    private readonly settings: AgentSettings,
    env: Environment,
    private readonly silenceMs = LONGEST_SILENCE_MS,
  ) {
    const { baseUrl = '', apiKeyEnv } = settings;
    const apiKey = apiKeyEnv ? env[apiKeyEnv]?.trim() : 'none';
    const customHeaders = process.env.OPENAI_CUSTOM_HEADERS?.match(/^[^:\n]+(?=:)/gm) ?? [];
    const unset = Object.fromEntries(customHeaders.map((name) => [name.trim().toLowerCase(), null]));
    this.host = new URL(baseUrl).host;
    this.client = new Client({
      baseURL: baseUrl,
      // What is left out here the SDK takes from OPENAI_ variables, which are not meant for another provider.
      apiKey,
      defaultHeaders: { ...unset, authorization: `Bearer ${apiKey}` },
      organization: null,
      project: null,
      // Its retries would wait out a limit unseen.
      maxRetries: 0,
      // Node's own `fetch` gives up after five minutes of silence.
      fetch: async (url, init) => {
        const response = await (fetch as typeof globalThis.fetch)(url, init);
        this.movedTo = response.redirected ? response.url : undefined;
        return response;
      },
      fetchOptions: { dispatcher: new Agent({ headersTimeout: silenceMs, bodyTimeout: silenceMs }) },
      timeout: 2 * silenceMs,
    });
  }

  /** Rejects only once `signal` has aborted. */
  async ask(question: Question, signal: AbortSignal, onPiece?: () => void): Promise<Reply> {
    const { fields, rejection } = WAYS[this.way] ?? {};
    try {
      const body = { model: this.settings.model, ...question, ...fields };
      // The SDK never removes its listener, so each request gets a signal of its own.
      const options = { body, signal: AbortSignal.any([signal]) };
      const response = await this.client.post('/chat/completions', options).asResponse();
      return { answer: await readAnswer(response.body, onPiece) };
    } catch (error) {
      signal.throwIfAborted();
      const reply = this.replyTo(error);
      if (reply.fault.kind !== 'rejected' || !rejection?.test(reply.fault.message)) return reply;
      this.way++;
      return this.ask(question, signal, onPiece);
    }
  }

  private replyTo(error: unknown): Exclude<Reply, { answer: Answer }> {
    if (error instanceof NoAnswer) return { fault: faultOf(error.message, error.status) };
    if (error instanceof APIConnectionTimeoutError || Object(error).cause instanceof errors.BodyTimeoutError) {
      const message = `No answer from ${this.host}: it could not be reached, or was silent for ${prettyMs(this.silenceMs)}.`;
      return { fault: { kind: 'outage', message } };
    }
    if (error instanceof APIConnectionError) {
      if (messageOf(rootCause(error)) === 'bad port')
        return {
          fault: { kind: 'rejected', message: `\`fetch\` bars the port of ${this.host}. Serve on another port.` },
        };
      return { fault: { kind: 'outage', message: `No answer from ${this.host}: ${messageOf(rootCause(error))}` } };
    }
    if (error instanceof APIError) {
      const moved = this.movedTo ? `\nThe request was moved to ${this.movedTo}, so \`base_url\` may be wrong.` : '';
      return { fault: faultOf(error.message + moved, error.status, Number(error.headers?.get('retry-after')) * 1000) };
    }
    const message = `The answer from ${this.host} broke off: ${messageOf(rootCause(error))}`;
    return { fault: { kind: 'outage', message }, isBroken: true };
  }
}

class Client extends OpenAI {
  /** The SDK drops a body that has no `error`, as those of Mistral, vLLM and FastAPI. */
  protected override makeStatusError(
    status: number,
    body: object,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    const isWrapped = typeof body !== 'object' || body === null || 'error' in body;
    return super.makeStatusError(status, isWrapped ? body : { error: body }, text, headers);
  }
}
