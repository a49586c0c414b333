// A provider on loopback that answers in raw HTTP, for what the scripted model cannot say.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface Body {
  messages: { role: string; content: string; tool_calls?: object[]; reasoning_content?: string }[];
  tools: object[];
  stream?: boolean;
  stream_options?: object;
}
export type Respond = (response: ServerResponse, body: Body, request: IncomingMessage) => unknown;

/** Answers each request with the next of `responds`, and all further ones with the last. */
export async function rawServer(...responds: Respond[]) {
  const bodies: Body[] = [];
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(404).end();
    const body = JSON.parse(await text(request));
    responds[Math.min(bodies.push(body), responds.length) - 1](response, body, request);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, bodies };
}

export const json =
  (status: number, body: unknown, headers = {}): Respond =>
  (response) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));

export const events = (...chunks: (object | string)[]) =>
  chunks.map((chunk) => `data: ${typeof chunk === 'string' ? chunk : JSON.stringify(chunk)}\n\n`).join('');

export const stream =
  (...chunks: (object | string)[]): Respond =>
  (response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events(...chunks));
