// A loopback proxy in front of a forge. It counts what Troupe sends, and fails as it is told to.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type RequestListener, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface Seen {
  method: string;
  /** With its query. */
  path: string;
  headers: IncomingHttpHeaders;
  /** Empty for git. */
  body: string;
  isGit: boolean;
  /** An API request that is no GET and no GraphQL query, or a push. */
  isWrite: boolean;
  /** Once it is answered. GitHub does not count a 304 against its limit. */
  status?: number;
}

/** `hang-up` closes the connection, and `silence` never answers. */
export type Reply =
  { status: number; headers?: Record<string, string>; body?: string | object } | 'hang-up' | 'silence';
type Hook = ((request: Seen) => Reply | undefined | Promise<Reply | undefined>) | ((request: Seen) => void);

export interface ForgeProxy {
  url: string;
  /** In the order of arrival. A test may empty it. */
  requests: Seen[];
  /** A reply from the hook is given in place of forwarding. Each of these four returns a function that ends it. */
  before(hook: Hook): () => void;
  /** Called once the forge has acted, and awaited before the answer goes back. A reply from it replaces the answer. */
  after(hook: Hook): () => void;
  /** Answers all requests, or those chosen, with a 502 page or the reply given. */
  fail(reply?: Reply, which?: (request: Seen) => boolean): () => void;
  /** Refuses API requests for that long, as GitHub does. */
  limit(seconds: number, kind?: 'primary' | 'secondary'): () => void;
  stop(): Promise<void>;
}

/** The Host header is passed on, so that a forge may build its links from it. `target` is asked at each request. */
export async function startProxy(target: string | (() => string)): Promise<ForgeProxy> {
  const requests: Seen[] = [];
  const befores = new Set<Hook>();
  const afters = new Set<Hook>();
  const adding = (hooks: Set<Hook>) => (hook: Hook) => {
    hooks.add(hook);
    return () => void hooks.delete(hook);
  };
  const replyOf = async (hooks: Set<Hook>, seen: Seen) => {
    for (const hook of [...hooks]) {
      const reply = (await hook(seen)) as Reply | undefined;
      if (reply) return reply;
    }
  };

  const { url, stop } = await listen(async (incoming, outgoing) => {
    const { method = 'GET', url: path = '/', headers } = incoming;
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const isGit = /\/(info\/refs\?|git-(upload|receive)-pack$)/.test(path);
    const isWrite = method !== 'GET' && !/\/(graphql|git-upload-pack)$/.test(path);
    const seen: Seen = { method, path, headers, body: isGit ? '' : body.toString(), isGit, isWrite };
    requests.push(seen);

    let reply = await replyOf(befores, seen);
    if (!reply) {
      const answer = await forward(typeof target === 'string' ? target : target(), seen, body).catch(() => undefined);
      seen.status = answer?.status;
      reply = answer ? await replyOf(afters, seen) : 'hang-up';
      if (answer && !reply) return void outgoing.writeHead(answer.status, answer.headers).end(answer.body);
    }
    if (reply === 'silence') return;
    if (reply === 'hang-up' || !reply) return void outgoing.destroy();
    const isPage = typeof reply.body === 'string';
    seen.status = reply.status;
    outgoing.writeHead(reply.status, { 'content-type': isPage ? 'text/html' : 'application/json', ...reply.headers });
    outgoing.end(isPage ? reply.body : JSON.stringify(reply.body));
  });

  const before = adding(befores);
  return {
    url,
    requests,
    before,
    after: adding(afters),
    fail: (reply = { status: 502, body: '<html><h1>Bad Gateway</h1></html>' }, which = () => true) =>
      before((seen) => (which(seen) ? reply : undefined)),
    limit(seconds, kind = 'primary') {
      const reset = Math.ceil(Date.now() / 1000 + seconds);
      return before(({ isGit }): Reply | undefined => {
        const left = Math.ceil(reset - Date.now() / 1000);
        if (isGit || left <= 0) return undefined;
        if (kind === 'secondary')
          return {
            status: 403,
            headers: { 'retry-after': `${left}` },
            body: { message: 'You have exceeded a secondary rate limit.' },
          };
        const headers = { 'x-ratelimit-limit': '5000', 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': `${reset}` };
        return { status: 403, headers, body: { message: 'API rate limit exceeded for user ID 1.' } };
      });
    },
    stop,
  };
}

/** Serves on a free port of the loopback address. */
export async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

async function forward(target: string, { method, path, headers }: Seen, body: Buffer) {
  const { 'transfer-encoding': _, expect: __, ...rest } = headers;
  const { hostname, port } = new URL(target);
  const sized = { ...rest, connection: 'close', 'content-length': body.length };
  const sent = request({ hostname, port, path, method, headers: sized, agent: false }).end(body);
  const [answer] = (await once(sent, 'response')) as [IncomingMessage];
  return { status: answer.statusCode ?? 502, headers: answer.headers, body: await buffer(answer) };
}
