// One request and its answer. This file is loaded on first use, since Octokit and undici are slow to load.
import { Octokit } from '@octokit/core';
import { fetch, type RequestInit } from 'undici';
import { rootCause } from '../common/errors.js';
import { proxyAgent } from '../system/proxy-agent.js';

export interface Request {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body?: object;
  /** Without one the address is a signed one, and is asked for exactly as it stands. */
  token?: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  /** Of a longer answer only the end is kept. */
  mostBytes: number;
}

export interface Answer {
  status: number;
  headers: Record<string, string | undefined>;
  text: string;
  isCut: boolean;
}

const quiet = (): void => {};
const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };

/** Resolves with any answer, a redirect too. Its error can end a sentence. */
export async function exchange(request: Request): Promise<Answer> {
  const { method, url, headers, body, token, env, timeoutMs, mostBytes } = request;
  const stop = new AbortController();
  const dispatcher = proxyAgent(env, timeoutMs, stop);
  const timer = setTimeout(() => stop.abort(new Error(`no answer in ${timeoutMs / 1000} seconds`)), timeoutMs);
  let answer: Answer | undefined;
  // Octokit would read a body of any size, and take one that is cut off for an empty one.
  const send = async (address: string | URL, init: RequestInit): Promise<Response> => {
    const response = await fetch(address, { ...init, dispatcher, redirect: 'manual', signal: stop.signal });
    const end = await endOf(response.body ?? [], mostBytes);
    answer = { status: response.status, headers: Object.fromEntries(response.headers), ...end };
    return new Response(null, { status: 204 });
  };
  try {
    if (token === undefined) await send(url, { method });
    else {
      const octokit = new Octokit({ auth: token, userAgent: 'troupe', log, request: { fetch: send } });
      await octokit.request(`${method} ${url.href}`, { headers, ...(body && { data: body }) });
    }
    if (!answer) throw new Error('no request was sent');
    return answer;
  } catch (error) {
    throw stop.signal.aborted ? stop.signal.reason : rootCause(error);
  } finally {
    clearTimeout(timer);
    await dispatcher.destroy();
  }
}

async function endOf(
  body: AsyncIterable<Uint8Array> | Uint8Array[],
  mostBytes: number,
): Promise<Pick<Answer, 'text' | 'isCut'>> {
  const pieces: Uint8Array[] = [];
  let kept = 0;
  let all = 0;
  for await (const piece of body) {
    pieces.push(piece);
    kept += piece.length;
    all += piece.length;
    while (kept - (pieces[0]?.length ?? 0) >= mostBytes) kept -= pieces.shift()?.length ?? 0;
  }
  return { text: Buffer.concat(pieces).subarray(-mostBytes).toString(), isCut: all > mostBytes };
}
