import OpenAI, { APIConnectionError, APIError } from 'openai';
import { messageOf } from '../../common/errors.js';
import type { AgentSettings } from '../../contract/model.js';
import type { Environment } from '../../system/process.js';
import { type Fault, faultOf } from '../provider-fault.js';
import { type Answer, NoAnswer, readAnswer } from './answer.js';
import { LONGEST_SILENCE_MS, patientFetch, Silence } from './patient-fetch.js';

export type Question = Pick<OpenAI.ChatCompletionCreateParams, 'messages' | 'tools'>;
/** `isBroken`: the connection was lost in mid-answer, so asking again may well work. */
export type Reply = { answer: Answer } | { fault: Fault; isBroken?: boolean };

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

  constructor(
    private readonly settings: AgentSettings,
    env: Environment,
    silenceMs = LONGEST_SILENCE_MS,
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
      fetch: patientFetch(silenceMs),
      timeout: 2 * silenceMs,
    });
  }

  /** Rejects only once `signal` has aborted. */
  async ask(question: Question, signal: AbortSignal): Promise<Reply> {
    const { fields, rejection } = WAYS[this.way] ?? {};
    try {
      const body = { model: this.settings.model, ...question, ...fields };
      // The SDK never removes its listener, so each request gets a signal of its own.
      const options = { body, signal: AbortSignal.any([signal]) };
      const response = await this.client.post('/chat/completions', options).asResponse();
      return { answer: await readAnswer(response.body) };
    } catch (error) {
      signal.throwIfAborted();
      const reply = this.replyTo(error);
      if (reply.fault.kind !== 'rejected' || !rejection?.test(reply.fault.message)) return reply;
      this.way++;
      return this.ask(question, signal);
    }
  }

  private replyTo(error: unknown): Exclude<Reply, { answer: Answer }> {
    if (error instanceof NoAnswer) return { fault: faultOf(error.message, error.status) };
    if (error instanceof APIConnectionError || error instanceof Silence) {
      const cause = error.cause instanceof AggregateError ? error.cause.errors[0] : (error.cause ?? error);
      return { fault: { kind: 'outage', message: `No answer from ${this.host}: ${messageOf(cause)}` } };
    }
    if (error instanceof APIError) {
      const location = error.headers?.get('location');
      if (location)
        return { fault: { kind: 'rejected', message: `${error.status}: moved to ${location}. Correct \`base_url\`.` } };
      return { fault: faultOf(error.message, error.status, Number(error.headers?.get('retry-after')) * 1000) };
    }
    const message = `The answer from ${this.host} broke off: ${messageOf(error)}`;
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
