// A sandbox's one way to other machines: an HTTP proxy that knows its rules.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from 'node:http';
import { request as secureRequest } from 'node:https';
import { connect, isIP } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { getProxyForUrl } from 'proxy-from-env';
import { messageOf } from '../common/errors.js';
import { type HostRule, hostRule, isLoopback, spellHost } from '../contract/hosts.js';
import { allowance, isNearby, ruleFor } from './hosts.js';

class Denied extends Error {}

interface Route {
  host: string;
  port: number;
  /** The user's own proxy. */
  via?: URL;
}

/** It does not listen: it is handed its connections. `onDenied` gets the rule that would allow a host. */
export function createProxy(rules: readonly HostRule[], onDenied: (rule: string) => void): Server {
  async function routeTo(target: string, scheme: 'http' | 'https'): Promise<Route> {
    const { host = '*', port = 80 } = hostRule(target) ?? {};
    if (host.startsWith('*')) throw new Error('That is no host.');
    const allowed = allowance(rules, host, port);
    const outer = isLoopback(host) ? '' : getProxyForUrl(`${scheme}://${spellHost({ host, port })}`);
    const via = outer ? new URL(outer) : undefined;
    if (allowed === 'named' || (allowed && via && !isIP(host))) return { host, port, via };
    // The address that was judged is the one that is dialled.
    const address = allowed && (await lookup(host, { verbatim: false })).address;
    if (address && !isNearby(address)) return { host: address, port, via };
    onDenied(ruleFor(host, port));
    throw new Denied(`The sandbox does not allow ${ruleFor(host, port)}.`);
  }

  async function tunnel({ url = '' }: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const server = await dial(await routeTo(url, 'https'));
    client.write('HTTP/1.1 200 Connection established\r\n\r\n');
    server.write(head);
    splice(client, server);
  }

  async function forward(asked: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(asked.url ?? '');
    if (url.protocol !== 'http:') throw new Error('Use CONNECT for HTTPS.');
    const { host, port, via } = await routeTo(url.host, 'http');
    const { method } = asked;
    const headers = { ...asked.headers, host: url.host, connection: 'close' };
    const sent = via
      ? throughProxy(via, { method, path: url.href, headers })
      : request({ host, port, method, path: url.pathname + url.search, headers, agent: false });
    sent.on('error', () => {});
    response.once('close', () => sent.destroy());
    asked.pipe(sent);
    const [answer] = (await once(sent, 'response')) as [IncomingMessage];
    pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders), () => {});
  }

  const statusOf = (error: unknown): number => (error instanceof Denied ? 403 : 502);
  return createServer((asked, response) => {
    forward(asked, response).catch((error: unknown) => response.writeHead(statusOf(error)).end(messageOf(error)));
  }).on('connect', (asked, client, head) => {
    client.on('error', () => {});
    tunnel(asked, client, head).catch((error: unknown) =>
      client.end(`HTTP/1.1 ${statusOf(error)} Not connected\r\nConnection: close\r\n\r\n${messageOf(error)}`),
    );
  });
}

/** Passes on what each says to the other, until both have ended or one breaks. */
export function splice(one: Duplex, other: Duplex): void {
  pipeline(one, other, () => {});
  pipeline(other, one, () => {});
}

async function dial({ host, port, via }: Route): Promise<Duplex> {
  if (!via) {
    const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
    await once(socket, 'connect');
    return socket;
  }
  const path = spellHost({ host, port });
  const sent = throughProxy(via, { method: 'CONNECT', path, headers: { host: path } }).end();
  const [{ statusCode }, socket, head] = (await once(sent, 'connect')) as [IncomingMessage, Duplex, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`Your proxy answered ${statusCode}.`);
  }
  socket.unshift(head);
  return socket;
}

function throughProxy(
  via: URL,
  { headers, ...options }: Pick<IncomingMessage, 'method' | 'headers'> & { path: string },
): ReturnType<typeof request> {
  const login = Buffer.from(decodeURIComponent(`${via.username}:${via.password}`)).toString('base64');
  const all = { ...headers, ...(via.username && { 'proxy-authorization': `Basic ${login}` }) };
  return (via.protocol === 'https:' ? secureRequest : request)(via.origin, { ...options, headers: all, agent: false });
}
