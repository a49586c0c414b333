// One request to a remote agent. It goes only where a person said, and its answer is bounded in size and time.
import prettyMs from 'pretty-ms';
import { request } from 'undici';
import { messageOf, rootCause } from '../../common/errors.js';
import { timeLimit } from '../../common/timer.js';
import { isOnThisMachine, isSafeForToken } from '../../contract/hosts.js';
import type { RemoteMember } from '../../contract/remote-members.js';
import type { Environment } from '../../system/process.js';
import { proxyAgent } from '../../system/proxy-agent.js';

const MOST_BYTES = 1024 * 1024;
const CONNECT_MS = 10_000;

export const CHECK_ADDRESS = 'Check that it is running, and that `a2a` in troupe.yaml is its address.';
const IF_TRUSTED = 'If you trust that address, write it as `a2a` in troupe.yaml.';
export const TELL_KEEPER = 'Tell whoever runs that agent.';

/** `problem` reads on from "The agent at URL". One that `mayPass` is worth another try. */
export class RemoteFault extends Error {
  constructor(
    readonly problem: string,
    readonly advice: string,
    readonly mayPass = false,
  ) {
    super(problem);
  }
}

export interface Line {
  remote: Pick<RemoteMember, 'url' | 'tokenEnv'>;
  /** The host's own, which has the token. */
  env: Environment;
  signal: AbortSignal;
}

export interface Waits {
  /** For the whole answer, and for its body once that has begun. */
  wholeMs: number;
  bodyMs: number;
}

export async function exchange(line: Line, url: URL, init: RequestInit, waits: Waits): Promise<Response> {
  const { remote, env, signal } = line;
  if (url.origin !== new URL(remote.url).origin) throw elsewhere(url);
  const headers = { ...Object.fromEntries(new Headers(init.headers)), ...authorisation(line, url) };
  const stop = new AbortController();
  const limit = (ms: number, what: string): (() => void) =>
    timeLimit(ms, () => stop.abort(new RemoteFault(`${what} within ${prettyMs(ms)}`, CHECK_ADDRESS, true)));
  // A proxy would read the token of a plain request.
  const dispatcher = proxyAgent(isOnThisMachine(url) ? {} : env, CONNECT_MS, stop);
  const timers = [limit(waits.wholeMs, 'did not answer')];
  const leave = (): void => stop.abort(signal.reason);
  signal.addEventListener('abort', leave);
  try {
    signal.throwIfAborted();
    // Unlike `fetch`, this follows no redirect and unpacks nothing, and its own limits can be turned off.
    const answer = await request(url, {
      method: init.method === 'POST' ? 'POST' : 'GET',
      headers,
      body: typeof init.body === 'string' ? init.body : undefined,
      dispatcher,
      signal: stop.signal,
      headersTimeout: 0,
    });
    timers.push(limit(waits.bodyMs, 'did not finish its answer'));
    const body = await bounded(answer.body);
    refuseStatus(answer.statusCode, String(answer.headers.location), body, remote.tokenEnv);
    return new Response(body || null, { status: answer.statusCode });
  } catch (error) {
    signal.throwIfAborted();
    const cause = stop.signal.aborted ? stop.signal.reason : rootCause(error);
    if (cause instanceof RemoteFault) throw cause;
    throw new RemoteFault(`cannot be reached (${messageOf(cause)})`, CHECK_ADDRESS, true);
  } finally {
    signal.removeEventListener('abort', leave);
    for (const callOff of timers) callOff();
    await dispatcher.destroy();
  }
}

export function elsewhere({ origin }: URL): RemoteFault {
  return new RemoteFault(`names another address in its card, ${origin}, to which nothing is sent`, IF_TRUSTED);
}

function authorisation({ remote: { tokenEnv }, env }: Line, url: URL): Record<string, string> {
  if (tokenEnv === undefined) return {};
  if (!isSafeForToken(url)) throw new RemoteFault('would get its token over plain http', 'Use https.');
  const token = env[tokenEnv]?.trim() ?? '';
  if (/^[!-~]+$/.test(token)) return { authorization: `Bearer ${token}` };
  const lack = token ? 'holds spaces or unusual characters' : 'is not set';
  throw new RemoteFault(`needs a token, and ${tokenEnv} ${lack}`, 'Put the token alone in it, on every host.');
}

async function bounded(body: AsyncIterable<Buffer>): Promise<string> {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of body) {
    size += piece.length;
    if (size > MOST_BYTES) throw new RemoteFault('sent more than 1 MB in one answer', 'Ask it for less.');
    pieces.push(piece);
  }
  return Buffer.concat(pieces).toString();
}

function refuseStatus(status: number, location: string, body: string, tokenEnv: string | undefined): void {
  if (status === 401 || status === 403)
    throw tokenEnv
      ? new RemoteFault(`refuses the token in ${tokenEnv} (HTTP ${status})`, 'Put a valid one there.')
      : new RemoteFault(`wants a token (HTTP ${status})`, 'Name its variable as `token_env` in troupe.yaml.');
  if (status >= 300 && status < 400)
    throw new RemoteFault(`redirects to ${location}, which is not followed`, IF_TRUSTED);
  if (status === 429 || status >= 500)
    throw new RemoteFault(`answered HTTP ${status}${body && `: ${body}`}`, 'Try again later.', true);
}
