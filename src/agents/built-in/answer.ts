// A model's answer, put together from a stream of chunks, or read whole from a server that does not stream.

import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { clip, LONGEST } from '../../common/caps.js';
import { jsonOf } from '../../common/json.js';

const count = z.number().nullish();
const usageSchema = z.object({
  prompt_tokens: z.number(),
  completion_tokens: z.number(),
  cost: count,
  prompt_tokens_details: z.object({ cached_tokens: count }).nullish(),
});
const text = z.string().nullish();
const callPieceSchema = z.looseObject({
  index: count,
  id: text,
  function: z.object({ name: text, arguments: z.unknown().optional() }).nullish(),
});
const pieceSchema = z.looseObject({ content: text, tool_calls: z.array(callPieceSchema).nullish() });
const chunkSchema = z.object({
  system_fingerprint: text,
  choices: z
    .array(z.object({ finish_reason: text, delta: pieceSchema.nullish(), message: pieceSchema.nullish() }))
    .nullish(),
  usage: usageSchema.nullish().catch(undefined),
});
const errorSchema = z.object({
  error: z.union([z.string(), z.looseObject({ message: text, code: z.unknown().optional() })]),
});
/** Any other field of a chunk is a whole value, which some servers repeat. */
const GROWING = new Set(['content', 'reasoning_content', 'reasoning', 'refusal']);

export interface ToolRequest {
  id: string;
  type: 'function';
  function: { name: string; arguments: string };
}

export interface Answer {
  content: string;
  requests: ToolRequest[];
  /** The server's own fields of the message, such as the reasoning. */
  more: Record<string, unknown>;
  /** Missing where the stream ended before the answer did. */
  finishReason?: string;
  usage?: z.infer<typeof usageSchema>;
  fingerprint?: string;
}

/** What a server said in place of an answer, under the status 200. */
export class NoAnswer extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

export async function readAnswer(body: ReadableStream<Uint8Array> | null, onPiece?: () => void): Promise<Answer> {
  const assembly = new Assembly();
  let isStream = false;
  let whole = '';
  for await (const line of linesOf(body)) {
    // Older releases of llama.cpp send an error in a field of that name.
    const [, field, data = ''] = /^(data|error):(.*)/s.exec(line) ?? [];
    if (!field && !isStream) whole += `${line}\n`;
    if (!field || !data.trim()) continue;
    isStream = true;
    onPiece?.();
    if (data.trim() === '[DONE]') return assembly.finish('stop');
    assembly.add(field === 'error' ? { error: jsonOf(data) ?? data } : jsonOf(data));
  }
  if (isStream) return assembly.finish();
  if (assembly.add(jsonOf(whole))) return assembly.finish('stop');
  const said = clip(whole.trim(), LONGEST.excerpt) || '(nothing)';
  throw new NoAnswer(`The server's answer is no chat completion; check \`base_url\`. It said: ${said}`);
}

async function* linesOf(body: ReadableStream<Uint8Array> | null): AsyncGenerator<string> {
  let rest = '';
  for await (const piece of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = (rest + piece).split(/\r?\n/);
    rest = lines.pop() ?? '';
    yield* lines;
  }
  yield rest;
}

class Assembly {
  private readonly answer: Answer = { content: '', requests: [], more: {} };
  private readonly byIndex = new Map<number, ToolRequest>();

  /** False if it holds no part of an answer. */
  add(value: unknown): boolean {
    const { error } = errorSchema.safeParse(value).data ?? {};
    if (typeof error === 'string') throw new NoAnswer(error);
    if (error) throw new NoAnswer(error.message || JSON.stringify(error), statusIn(error.code));
    const { answer } = this;
    const chunk = chunkSchema.safeParse(value).data;
    answer.usage = chunk?.usage ?? answer.usage;
    answer.fingerprint = chunk?.system_fingerprint ?? answer.fingerprint;
    const choice = chunk?.choices?.[0];
    if (!choice) return false;
    answer.finishReason = choice.finish_reason || answer.finishReason;
    const { content, tool_calls: calls, role: _, ...more } = choice.delta ?? choice.message ?? {};
    answer.content += content ?? '';
    for (const [name, piece] of Object.entries(more)) answer.more[name] = joined(name, answer.more[name], piece);
    for (const call of calls ?? []) this.addToCall(call, !choice.delta);
    return true;
  }

  finish(finishReason?: string): Answer {
    for (const request of this.answer.requests) request.id ||= `call_${randomUUID().slice(0, 8)}`;
    return { ...this.answer, finishReason: this.answer.finishReason ?? finishReason };
  }

  private addToCall({ index, id, function: piece, ...more }: z.infer<typeof callPieceSchema>, isWhole: boolean): void {
    let request = this.byIndex.get(index ?? 0);
    // Some servers give every call the same index, or none.
    const isAnother = Boolean(piece?.name) && (id ? id !== request?.id : typeof index !== 'number');
    if (!request || isWhole || isAnother) {
      request = { id: '', type: 'function', function: { name: '', arguments: '' } };
      this.byIndex.set(index ?? 0, request);
      this.answer.requests.push(request);
    }
    Object.assign(request, more, { id: request.id || id || '', type: 'function' });
    request.function.name ||= piece?.name ?? '';
    const given = piece?.arguments ?? '';
    request.function.arguments += typeof given === 'string' ? given : JSON.stringify(given);
  }
}

function joined(name: string, before: unknown, piece: unknown): unknown {
  if (GROWING.has(name) && typeof before === 'string' && typeof piece === 'string') return before + piece;
  return Array.isArray(before) && Array.isArray(piece) ? [...before, ...piece] : (piece ?? before ?? null);
}

function statusIn(code: unknown): number | undefined {
  return /^[45]\d\d$/.test(String(code)) ? Number(code) : undefined;
}
