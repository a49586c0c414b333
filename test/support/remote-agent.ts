// A2A agents on loopback: one made of the SDK's own server classes, and a plain server that can misbehave.
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as textOf } from 'node:stream/consumers';
import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import {
  AgentEvent,
  type AgentExecutor,
  DefaultRequestHandler,
  InMemoryTaskStore,
  JsonRpcTransportHandler,
  ServerCallContext,
} from '@a2a-js/sdk/server';
import { onTestFinished } from 'vitest';

export interface Seen {
  path: string;
  /** The JSON-RPC method, or `card`. */
  method: string;
  authorization?: string;
  body: string;
}

export async function server(answer: (seen: Seen, response: ServerResponse) => unknown) {
  const requests: Seen[] = [];
  const arrivals = new EventEmitter();
  const listener = createServer(async (request: IncomingMessage, response) => {
    const body = await textOf(request);
    const method = body ? JSON.parse(body).method : 'card';
    const seen = { path: request.url ?? '', method, authorization: request.headers.authorization, body };
    requests.push(seen);
    arrivals.emit('request');
    await answer(seen, response);
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const stop = () => void listener.close().closeAllConnections();
  onTestFinished(stop);
  const count = (method: string) => requests.filter((seen) => seen.method === method).length;
  return {
    url: `http://127.0.0.1:${(listener.address() as AddressInfo).port}`,
    requests,
    count,
    stop,
    async reached(method: string, times = 1) {
      while (count(method) < times) await once(arrivals, 'request');
    },
  };
}

export function cardFor(url: string, description = 'the handbook', protocolBinding = 'JSONRPC') {
  return { name: 'Agent', description, supportedInterfaces: [{ url, protocolBinding, protocolVersion: '1.0' }] };
}

/** A text is the artifact of a completed task. */
type Outcome = string | { state: string; text: string };

interface Manner {
  description?: string;
  path?: string;
  /** It answers with a message, and makes no task. */
  isPlain?: boolean;
  /** Sees each JSON-RPC answer before it is sent. With true it has dealt with the response itself. */
  intercept?(seen: Seen, response: ServerResponse): boolean;
}

export async function remoteAgent(
  think: (text: string, message: Message) => Outcome | Promise<Outcome>,
  { description, path = '', isPlain, intercept }: Manner = {},
) {
  const asked: string[] = [];
  const contexts = new Map<string, string>();
  const said = (text: string) => ({ messageId: randomUUID(), role: 'ROLE_AGENT', parts: [{ text }] });
  const update = (taskId: string, state: string, text: string) =>
    AgentEvent.statusUpdate(
      TaskStatusUpdateEvent.fromJSON({
        taskId,
        contextId: contexts.get(taskId),
        status: { state: `TASK_STATE_${state}`, message: said(text) },
      }),
    );
  const executor: AgentExecutor = {
    async execute({ userMessage, taskId, contextId }, bus) {
      const text = String(userMessage.parts[0].content?.value);
      asked.push(text);
      contexts.set(taskId, contextId);
      const task = Task.fromJSON({ id: taskId, contextId, status: { state: 'TASK_STATE_WORKING' } });
      if (!isPlain) bus.publish(AgentEvent.task({ ...task, history: [userMessage] }));
      const outcome = await think(text, userMessage);
      if (typeof outcome !== 'string') bus.publish(update(taskId, outcome.state, outcome.text));
      else if (isPlain) bus.publish(AgentEvent.message(Message.fromJSON(said(outcome))));
      else {
        const artifact = { artifactId: 'answer', parts: [{ text: outcome }] };
        bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact })));
        bus.publish(update(taskId, 'COMPLETED', ''));
      }
      bus.finished();
    },
    async cancelTask(taskId, bus) {
      bus.publish(update(taskId, 'CANCELED', ''));
    },
  };
  const served = await server(async (seen, response) => {
    if (seen.path === `${path}/.well-known/agent-card.json`) return response.end(JSON.stringify(card));
    if (seen.path !== `${path}/rpc`) return response.writeHead(404).end();
    const answer = await rpc.handle(seen.body, new ServerCallContext({ requestedVersion: '1.0' }));
    if (!intercept?.(seen, response)) response.end(JSON.stringify(answer));
  });
  const url = served.url + path;
  const card = cardFor(`${url}/rpc`, description);
  const rpc = new JsonRpcTransportHandler(
    new DefaultRequestHandler(AgentCard.fromJSON(card), new InMemoryTaskStore(), executor),
  );
  return { ...served, url, asked };
}

/** An answer that comes when the test gives it. */
export function later<T>() {
  let give: (value: T) => void = () => {};
  const promise = new Promise<T>((resolve) => {
    give = resolve;
  });
  return { promise, give };
}
